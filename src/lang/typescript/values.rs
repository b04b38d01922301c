//! What JavaScript's built-ins do with values.

use super::dependencies::is_standard;
use crate::base::text::is_among;
use crate::lang::values::{FunctionEffect, MethodEffect, Protocols, ValueRules};
use crate::syntax::ContainerKind;

pub(super) static VALUES: ValueRules = ValueRules {
    functions: &[
        (
            "console.* Math.* Number.* Date.* JSON.stringify String Number Boolean BigInt Symbol RegExp Date parseInt parseFloat isNaN \
            Array.isArray Object.keys Object.hasOwn Object.is Object.getOwnPropertyNames",
            FunctionEffect::Inspect,
        ),
        (
            "Object.freeze Object.seal Object.create Promise.resolve Promise.all structuredClone $derived $state $state.raw",
            FunctionEffect::Same(0),
        ),
        ("eval require import Reflect.construct", FunctionEffect::Reflect),
        ("Set WeakSet", FunctionEffect::Collect(ContainerKind::Bag)),
        ("Map WeakMap", FunctionEffect::Collect(ContainerKind::Table)),
        ("Object.fromEntries", FunctionEffect::Collect(ContainerKind::Record)),
        ("Array.from", FunctionEffect::Collect(ContainerKind::Sequence)),
        ("Array Array.of", FunctionEffect::Pack),
        ("Promise.race Promise.any", FunctionEffect::Pick),
        ("Reflect.get", FunctionEffect::GetMember),
        ("Reflect.set", FunctionEffect::SetMember),
        ("Object.values", FunctionEffect::Members),
        ("Object.entries", FunctionEffect::NamedMembers),
        ("Object.assign", FunctionEffect::Assign),
        ("Object.defineProperties", FunctionEffect::Define),
    ],
    methods: &[
        (
            "length size name has includes indexOf lastIndexOf join clear delete toString hasOwnProperty",
            MethodEffect::Inspect,
        ),
        ("push unshift add splice fill", MethodEffect::Put),
        ("set", MethodEffect::PutKeyed),
        ("get pop shift at find findLast", MethodEffect::Get),
        ("slice filter concat toSorted toReversed", MethodEffect::Copy),
        ("forEach some every findIndex sort reverse", MethodEffect::Visit),
        ("values", MethodEffect::Values),
        ("keys", MethodEffect::Keys),
        ("entries", MethodEffect::Entries),
        ("map", MethodEffect::Map),
        ("call", MethodEffect::Call),
        ("apply", MethodEffect::Apply),
        ("bind", MethodEffect::Bind),
    ],
    used_members: &[("URLSearchParams", "*")],
    encoders: &[("JSON.stringify", "")],
    standard_methods: "",
    is_standard,
    is_built_in: |name| {
        is_among(
            "Array Error Function JSON Map Object Promise RangeError Reflect Set TypeError URL WeakMap WeakRef WeakSet \
            queueMicrotask setImmediate setInterval setTimeout $derived $state",
            name,
        )
    },
    protocols: Protocols {
        call: &[],
        iterate: &[],
        next: &[],
        enter: &[],
        get_item: &[],
        set_item: &[],
        operators: &[],
        describe: &[],
        fall_back: &[],
        fields: &[],
        class: &["constructor"],
        prototype: &["prototype"],
        listing: &[],
        arguments: &["arguments"],
        then: &["then"],
        settle: &["catch", "finally"],
    },
    plain_decorators: "",
    class_methods: "",
    special_affix: "",
    has_keyed_members: true,
    has_data_classes: false,
    reflection: None,
};
