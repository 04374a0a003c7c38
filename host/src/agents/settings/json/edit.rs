//! Putting our entries into a file's syntax tree, and taking them out again.

use jsonc_parser::cst::{CstArray, CstInputValue, CstObject, CstRootNode};
use serde_json::{Value, json};

use super::{JsonFormat, JsonSettings, JsonType, Syntax, parse, shell_command, syntax_error};
use crate::agents::settings::{PinnedSetting, Registration, SettingsError, entry};
use crate::model::EventName;

/// One hook in a settings file.
struct Handler {
    node: CstObject,
    value: Value,
    /// Its matcher group, if the agent has those.
    group: Option<CstObject>,
}

pub fn register(settings: &JsonSettings, registration: &Registration<'_>) -> Result<(), SettingsError> {
    let format = settings.document.format;
    let Some(root) = settings.tree.object_value_or_create() else {
        return Err(shape_error(settings, "", "the file is not a JSON object".into()));
    };
    if let Some(version) = format.version
        && root.get("version").is_none()
    {
        root.append("version", to_node(&version.into()));
    }
    let hooks = if format.has_events_at_top {
        root
    } else {
        root.object_value_or_create("hooks")
            .ok_or_else(|| wrong_type(settings, "hooks", JsonType::Object))?
    };
    for event in Registration::events(registration.agent) {
        let name = settings.document.agent.vocabulary().native_event(event);
        let list = hooks
            .array_value_or_create(&name)
            .ok_or_else(|| wrong_type(settings, &name, JsonType::List))?;
        put_handler(format, &list, new_handler(format, registration, event));
    }
    for event in hooks.properties() {
        let name = event.name().and_then(|name| name.decoded_value().ok());
        let common = registration.agent.vocabulary().common_event(&name.unwrap_or_default());
        for handler in event.array_value().iter().flat_map(|list| handlers(format, list)) {
            lengthen_if_wrap(format, &handler, registration, &common);
        }
    }
    Ok(())
}

/// `wrap` ends its script on time and says so. An agent that gave up first would do that in silence.
fn lengthen_if_wrap(format: &JsonFormat, handler: &Handler, registration: &Registration<'_>, event: &EventName) {
    let Some(own_timeout) = shell_command(&handler.value).and_then(entry::wrapped_timeout) else {
        return;
    };
    let seconds = entry::timeout_seconds(registration.agent, event, own_timeout.max(registration.deadline));
    if (format.timeout_seconds)(&handler.value).is_some_and(|present| present >= seconds as f64) {
        return;
    }
    let model = (format.handler)("", seconds);
    // The timeout is a handler's only number, under a key that differs between agents.
    for (key, value) in model
        .as_object()
        .into_iter()
        .flatten()
        .filter(|(_, value)| value.is_number())
    {
        match handler.node.get(key) {
            Some(property) => property.set_value(to_node(value)),
            None => drop(handler.node.append(key, to_node(value))),
        }
    }
}

fn new_handler(format: &JsonFormat, registration: &Registration<'_>, event: &EventName) -> Value {
    let mut handler = (format.handler)(&registration.command(event), registration.timeout_seconds(event));
    if registration.fails_closed_at(event)
        && let Some(switch) = &format.fail_closed
    {
        handler[switch.key] = (switch.on)();
    }
    handler
}

/// Replaces our handler in an event's list, or adds it at the end.
fn put_handler(format: &JsonFormat, list: &CstArray, handler: Value) {
    if let Some(old) = our_handlers(format, list).into_iter().next() {
        if old.value != handler {
            old.node.replace_with(to_node(&handler));
        }
    } else if format.has_matcher_groups {
        list.append(to_node(&json!({ "hooks": [handler] })));
    } else {
        list.append(to_node(&handler));
    }
}

/// The text of a file with a setting in it.
pub fn put_setting(pinned: &PinnedSetting, text: &str) -> Result<String, SettingsError> {
    let syntax = Syntax::WithComments;
    let tree = CstRootNode::parse(text, &syntax.options()).map_err(|error| syntax_error(&pinned.file, &error))?;
    let root = tree.object_value_or_create();
    let table = root.and_then(|root| root.object_value_or_create(pinned.table));
    let table = table.ok_or_else(|| pinned.conflict(text))?;
    match parse(&table.to_string(), syntax).unwrap_or_default().get(pinned.key) {
        Some(present) if *present == pinned.value => {}
        Some(_) => return Err(pinned.conflict(text)),
        None => drop(table.append(pinned.key, to_node(&pinned.value))),
    }
    Ok(tree.to_string())
}

pub fn unregister(settings: &JsonSettings) {
    let format = settings.document.format;
    let Some(root) = settings.tree.object_value() else {
        return;
    };
    if format.has_events_at_top {
        remove_our_handlers(format, &root);
        return;
    }
    let Some(hooks_property) = root.get("hooks") else {
        return;
    };
    let Some(hooks) = hooks_property.object_value() else {
        return;
    };
    if remove_our_handlers(format, &hooks) && hooks.properties().is_empty() && !format.needs_hooks_key {
        hooks_property.remove();
    }
}

/// Says whether that has left an event empty, which goes too.
fn remove_our_handlers(format: &JsonFormat, hooks: &CstObject) -> bool {
    let mut removed_an_event = false;
    for event in hooks.properties() {
        let Some(list) = event.array_value() else { continue };
        let ours = our_handlers(format, &list);
        if ours.is_empty() {
            continue;
        }
        for handler in ours {
            remove_handler(handler);
        }
        if list.elements().is_empty() {
            event.remove();
            removed_an_event = true;
        }
    }
    removed_an_event
}

fn remove_handler(handler: Handler) {
    handler.node.remove();
    if let Some(group) = handler.group
        && group
            .array_value("hooks")
            .is_some_and(|handlers| handlers.elements().is_empty())
    {
        group.remove();
    }
}

/// Those that `init` wrote.
fn our_handlers(format: &JsonFormat, list: &CstArray) -> Vec<Handler> {
    let mut ours = handlers(format, list);
    ours.retain(|handler| shell_command(&handler.value).is_some_and(entry::is_from_init));
    ours
}

fn handlers(format: &JsonFormat, list: &CstArray) -> Vec<Handler> {
    let mut found = Vec::new();
    for item in objects(list) {
        match item.array_value("hooks") {
            Some(handlers) if format.has_matcher_groups => {
                for node in objects(&handlers) {
                    found.extend(read_handler(format, node, Some(item.clone())));
                }
            }
            _ => found.extend(read_handler(format, item, None)),
        }
    }
    found
}

fn read_handler(format: &JsonFormat, node: CstObject, group: Option<CstObject>) -> Option<Handler> {
    let value = parse(&node.to_string(), format.syntax).ok()?;
    Some(Handler { node, value, group })
}

fn objects(list: &CstArray) -> Vec<CstObject> {
    list.elements().iter().filter_map(|item| item.as_object()).collect()
}

fn wrong_type(settings: &JsonSettings, key: &str, expected: JsonType) -> SettingsError {
    shape_error(settings, key, format!("`{key}` is not {expected}"))
}

fn shape_error(settings: &JsonSettings, key: &str, problem: String) -> SettingsError {
    SettingsError::Shape {
        path: settings.document.path.clone(),
        line: settings.document.line_of(key),
        problem,
    }
}

fn to_node(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(to_node).collect()),
        Value::Object(fields) => CstInputValue::Object(
            fields
                .iter()
                .map(|(key, value)| (key.clone(), to_node(value)))
                .collect(),
        ),
    }
}
