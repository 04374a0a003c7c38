//! Tests through the real binary, with real guests, servers and clients.

mod absent;
mod architecture;
mod audit;
mod authoring;
mod borrowed_entries;
mod breakdowns;
mod breaker;
mod built_guests;
mod completion_guard;
mod databases;
mod dialects;
mod doctor;
mod effects;
mod endpoints;
mod every_agent;
mod expiry;
mod faults;
mod files_and_git;
mod forwarding;
mod gate;
mod generated_sql;
mod guards;
mod hot_swap;
mod installer;
mod installer_formats;
mod jobs;
mod judged_once;
mod labelled_commands;
mod large_calls;
mod limits;
mod linked_folders;
mod lockouts;
mod managed;
mod manual;
mod missing_binary;
mod mistakes;
mod mysql;
mod off_switches;
mod operators;
mod packages;
mod paused_rules;
mod payloads;
mod postgres;
mod postgres_accounts;
mod programs;
mod properties;
mod protect;
mod recipes;
mod records;
mod redaction;
mod replay;
mod report_page;
mod reports;
mod repositories;
mod rule_actions;
mod rule_paths;
mod rules;
mod services;
mod source_commands;
mod source_trust;
mod sources;
mod stop_tries;
mod support;
mod texts;
mod tools;
mod traces;
mod trust;
mod tutorial;
mod undo;
mod unloadable;
mod validator;
mod verdicts;
mod waiting;
mod ways_out;
mod wrap;

// These start real clients or mount folders, in namespaces of their own.
#[cfg(target_os = "linux")]
mod cache;
#[cfg(target_os = "linux")]
mod client_abilities;
#[cfg(target_os = "linux")]
mod client_checks;
#[cfg(target_os = "linux")]
mod client_plugins;
#[cfg(target_os = "linux")]
mod client_protection;
#[cfg(target_os = "linux")]
mod clients;
#[cfg(target_os = "linux")]
mod clients_anywhere;
#[cfg(target_os = "linux")]
mod clients_managed;
#[cfg(target_os = "linux")]
mod doctor_trials;
#[cfg(target_os = "linux")]
mod release_0_1;
#[cfg(target_os = "linux")]
mod release_0_2;
#[cfg(target_os = "linux")]
mod team_manual;
