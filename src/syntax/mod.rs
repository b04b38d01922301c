//! What one file says by itself: its tokens, scopes, definitions, imports and exports.
//!
//! Nothing here looks at a second file, so facts depend on a file's content and language alone.

mod bind;
mod build;
mod captures;
mod compare;
mod describe;
mod expressions;
mod facts;
mod grammar;
mod leaves;
mod lookups;
mod marks;
mod openapi;
mod outline;
mod parse;
mod plain;
mod stub;
mod units;
mod words;

pub use captures::{Raw, RawForm, Shape};
pub use compare::{Comparison, IsRead, Version, compare};
pub use describe::{Description, describe};
pub use expressions::{
    Assignment, Call, Container, ContainerKind, Decorator, Expr, Operand, Operands, Output, Parameter, ParameterKind,
    Selector, Slot,
};
pub use facts::{
    CallId, ContainerId, DEFAULT_EXPORT, Def, DefId, Facts, Flags, Form, ImportStatement, ParameterId, ProjectionId,
    Scope, ScopeId, ScopeKind, TextKind, ThisRule, Token, TokenId, Visibility, WHOLE_EXPORT,
};
pub use grammar::{EmbeddedCode, Grammar, Syntax, blank, words_of_code};
pub use lookups::{Among, HOLE, Lookup, is_telling};
pub use marks::TokenMarks;
pub use openapi::{ApiOperation, api_operations, is_api_description};
pub use outline::outline;
pub use parse::{Extractor, IsLate, extract, first_fault, items_of, prepare, statement_at, tree};
pub use plain::{Plain, Reading, is_in_format_field, is_name_in_string};
pub use stub::from_stub;
pub use units::{UnitKey, Units};
pub use words::{Heading, Spelling, from_words};
