//! Walks a parsed query, and rejects each part that is not known to be harmless.

use std::ops::ControlFlow::{self, Break, Continue};

use sqlparser::ast::{
    AccessExpr, ArrayElemTypeDef, DataType, Expr, Function, Ident, ObjectName, Query, Select, TableFactor, Visit,
    Visitor,
};

use super::dialect::is_listed;
use super::forms::{cannot_grow, is_harmless, is_very_long, only_selects, returned_type};
use super::{Dialect, Names, Rejection};

const MAX_EXPRESSION_DEPTH: usize = 200;
const TOO_MANY_PARTS: &str = "a name with more parts than a schema, a table and a column";

type Checked = ControlFlow<Rejection>;

pub fn check(query: &Query, dialect: &Dialect, granted_tables: &[String]) -> Result<Names, Rejection> {
    let mut checker = Checker {
        dialect,
        granted_tables,
        with: None,
        expression_depth: 0,
        names: Names::default(),
        after_a_dot: Vec::new(),
    };
    match query.visit(&mut checker) {
        Continue(()) => Ok(checker.names),
        Break(rejection) => Err(rejection),
    }
}

struct Checker<'a> {
    dialect: &'a Dialect,
    granted_tables: &'a [String],
    /// The WITH clause in force.
    with: Option<WithClause>,
    expression_depth: usize,
    names: Names,
    /// The columns that follow their table, where any word is a name.
    after_a_dot: Vec<*const Ident>,
}

/// The visitor says only which query it enters or leaves, so queries are told apart by their addresses.
struct WithClause {
    owner: *const Query,
    is_recursive: bool,
    ctes: Vec<Cte>,
    /// How many of `ctes` can be named at this point. A name used before its definition is the real table's.
    visible: usize,
}

/// A table that a WITH clause defines.
struct Cte {
    name: String,
    definition: *const Query,
}

impl WithClause {
    /// If `query` defines one of the tables, that table can be named from here on.
    fn reveal(&mut self, query: &Query) {
        if let Some(index) = self.ctes.iter().position(|cte| std::ptr::eq(cte.definition, query)) {
            self.visible = index + 1;
        }
    }
}

impl Checker<'_> {
    fn check_bare_table(&self, table: &Ident) -> Checked {
        let name = self.dialect.name_of(table);
        if table.quote_style.is_none() {
            let word = name.to_ascii_lowercase();
            reject_if(
                is_listed(&word, self.dialect.not_table_names),
                "a keyword in the place of a table",
            )?;
            if self.dialect.dummy_table == Some(&word) {
                return Continue(());
            }
        }
        let visible_ctes = self.with.iter().flat_map(|with| &with.ctes[..with.visible]);
        for cte in visible_ctes {
            if self.dialect.is_same_table(&cte.name, &name) {
                return Continue(());
            }
        }
        self.check_grant(table)
    }

    fn check_grant(&self, table: &Ident) -> Checked {
        let name = self.dialect.name_of(table);
        let mut grants = self.granted_tables.iter();
        if grants.any(|granted| self.dialect.grant_covers(granted, &name)) {
            Continue(())
        } else {
            Break(Rejection::Table(name))
        }
    }

    fn check_qualified_column(&mut self, parts: &[Ident]) -> Checked {
        let column = match parts {
            [_table, column] => column,
            [schema, _table, column] => {
                self.names.schemas.insert(self.dialect.name_of(schema));
                column
            }
            _ => return Break(Rejection::Holds(TOO_MANY_PARTS)),
        };
        self.note_qualified_column(column);
        Continue(())
    }

    fn note_qualified_column(&mut self, column: &Ident) {
        self.names.qualified_columns.insert(self.dialect.name_of(column));
        self.after_a_dot.push(column);
    }

    fn check_type(&mut self, data_type: &DataType) -> Checked {
        reject_if(is_very_long(data_type), "a cast to a very long type")?;
        match data_type {
            DataType::Array(ArrayElemTypeDef::SquareBracket(element, _)) => return self.check_type(element),
            DataType::Custom(name, _) => match parts(name).as_slice() {
                [Some(name)] => self.names.types.insert(self.dialect.name_of(name)),
                [Some(schema), Some(name)] => {
                    self.names.schemas.insert(self.dialect.name_of(schema));
                    self.names.qualified_types.insert(self.dialect.name_of(name))
                }
                _ => return Break(Rejection::Holds(TOO_MANY_PARTS)),
            },
            known => {
                let text = known.to_string().to_ascii_lowercase();
                let first_word = text.split([' ', '(']).next().unwrap_or_default();
                self.names.types.insert(first_word.into())
            }
        };
        Continue(())
    }

    fn check_function(&mut self, call: &Function) -> Checked {
        if let Some(data_type) = returned_type(call) {
            self.check_type(data_type)?;
        }
        // A quoted or qualified name can be a stored function's.
        if let [Some(name)] = parts(&call.name).as_slice()
            && name.quote_style.is_none()
        {
            let name = name.value.to_ascii_lowercase();
            if self.dialect.is_pure(&name) || (name == "replace" && cannot_grow(call)) {
                return Continue(());
            }
        }
        Break(Rejection::Function(call.name.to_string()))
    }
}

impl Visitor for Checker<'_> {
    type Break = Rejection;

    fn pre_visit_query(&mut self, query: &Query) -> Checked {
        reject_if(!query.locks.is_empty(), "a locking clause")?;
        let is_plain = query.for_clause.is_none() && query.settings.is_none() && query.pipe_operators.is_empty();
        if !is_plain || !only_selects(&query.body) {
            return Break(Rejection::NotSelect);
        }
        if let Some(with) = &mut self.with
            && with.is_recursive
        {
            with.reveal(query);
        }
        if let Some(with) = &query.with {
            // Servers disagree on what an inner clause can see of an outer one.
            reject_if(self.with.is_some(), "a WITH clause inside the scope of another")?;
            let ctes = with.cte_tables.iter();
            self.with = Some(WithClause {
                owner: query,
                is_recursive: with.recursive || self.dialect.every_cte_is_recursive,
                ctes: ctes
                    .map(|cte| Cte {
                        name: self.dialect.name_of(&cte.alias.name),
                        definition: &*cte.query,
                    })
                    .collect(),
                visible: 0,
            });
        }
        Continue(())
    }

    fn post_visit_query(&mut self, query: &Query) -> Checked {
        if let Some(with) = &mut self.with {
            with.reveal(query);
            if std::ptr::eq(with.owner, query) {
                self.with = None;
            }
        }
        Continue(())
    }

    fn pre_visit_select(&mut self, select: &Select) -> Checked {
        reject_if(select.into.is_some(), "INTO")?;
        let is_foreign = !select.lateral_views.is_empty() || !select.connect_by.is_empty() || select.top.is_some();
        reject_if(is_foreign, "a clause of another dialect")
    }

    fn pre_visit_table_factor(&mut self, factor: &TableFactor) -> Checked {
        let is_known = match factor {
            TableFactor::Table {
                args,
                with_hints,
                sample,
                ..
            } => args.is_none() && with_hints.is_empty() && sample.is_none(),
            TableFactor::Derived { .. } | TableFactor::NestedJoin { .. } => true,
            _ => false,
        };
        reject_if(!is_known, "a table function")
    }

    fn pre_visit_relation(&mut self, relation: &ObjectName) -> Checked {
        match parts(relation).as_slice() {
            [Some(table)] => self.check_bare_table(table),
            // With a schema it is the real table, whatever a WITH clause defines.
            [Some(schema), Some(table)] => {
                self.names.schemas.insert(self.dialect.name_of(schema));
                self.check_grant(table)
            }
            _ => Break(Rejection::Holds(TOO_MANY_PARTS)),
        }
    }

    fn pre_visit_ident(&mut self, name: &Ident) -> Checked {
        if self.dialect.is_reserved(name) && !self.after_a_dot.contains(&std::ptr::from_ref(name)) {
            return Break(Rejection::Keyword(name.value.clone()));
        }
        Continue(())
    }

    fn pre_visit_expr(&mut self, expr: &Expr) -> Checked {
        self.expression_depth += 1;
        reject_if(
            self.expression_depth > MAX_EXPRESSION_DEPTH,
            "an expression more than 200 levels deep",
        )?;
        match expr {
            Expr::Function(call) => self.check_function(call),
            Expr::CompoundIdentifier(parts) => self.check_qualified_column(parts),
            Expr::CompoundFieldAccess { access_chain, .. } if (self.dialect.is_own_harmless_form)(expr) => {
                if let Some(AccessExpr::Dot(Expr::Identifier(column))) = access_chain.first() {
                    self.note_qualified_column(column);
                }
                Continue(())
            }
            Expr::TypedString(literal) => {
                // To MySQL, `string(1) 'x'` is a call with an alias.
                reject_if(
                    literal.data_type.to_string().contains('('),
                    "a literal whose type has a length",
                )?;
                self.check_type(&literal.data_type)
            }
            // To MySQL the word before a string is a character set, and to PostgreSQL a type.
            Expr::Prefixed { prefix, .. } => {
                self.names.types.insert(self.dialect.name_of(prefix));
                Continue(())
            }
            Expr::Cast { data_type, .. }
            | Expr::Convert {
                data_type: Some(data_type),
                ..
            } => self.check_type(data_type),
            _ if (self.dialect.is_own_harmless_form)(expr) => Continue(()),
            _ => reject_if(!is_harmless(expr), "an expression that the validator does not know"),
        }
    }

    fn post_visit_expr(&mut self, _: &Expr) -> Checked {
        self.expression_depth -= 1;
        Continue(())
    }
}

fn reject_if(condition: bool, what: &'static str) -> Checked {
    if condition {
        Break(Rejection::Holds(what))
    } else {
        Continue(())
    }
}

/// `None` stands for a part that is no plain name.
fn parts(name: &ObjectName) -> Vec<Option<&Ident>> {
    name.0.iter().map(|part| part.as_ident()).collect()
}
