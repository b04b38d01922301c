//! What the built-in functions and the protocols of a language do with values, for following those.

use crate::base::text::is_among;
use crate::syntax::ContainerKind;

pub struct ValueRules {
    /// The functions of its standard library, apart by spaces. Each goes by its name, after that of its module or
    /// object unless it needs no import. A `*` stands for any name.
    pub functions: &'static [(&'static str, FunctionEffect)],
    /// The members of its containers and functions.
    pub methods: &'static [(&'static str, MethodEffect)],
    /// The members that those functions use by name on their arguments, where `*` is every field.
    pub used_members: &'static [(&'static str, &'static str)],
    /// The functions that go by the fields of all that their arguments hold, however deep. Where names come with them,
    /// they do so only in a file that has one of those.
    pub encoders: &'static [(&'static str, &'static str)],
    /// The methods that any other of its functions may call.
    pub standard_methods: &'static str,
    /// Whether an import names a module of the standard library.
    pub is_standard: fn(&str) -> bool,
    /// Whether a name that nothing binds is the language's own.
    pub is_built_in: fn(&str) -> bool,
    pub protocols: Protocols,
    /// The decorators that hand a function to nobody, and leave its parameters as they are.
    pub plain_decorators: &'static str,
    /// The methods whose receiver is the class, though nothing marks them.
    pub class_methods: &'static str,
    /// What the names of the methods start and end with that the language calls by itself.
    pub special_affix: &'static str,
    /// `value[key]` is the member of that name.
    pub has_keyed_members: bool,
    /// A class with no constructor of its own takes its fields as arguments.
    pub has_data_classes: bool,
    /// Without it, neither a decorator nor an installed package is read for what it does with what it is given.
    pub reflection: Option<Reflection>,
}

/// How code gets at functions and members without spelling their names. Names are apart by spaces.
pub struct Reflection {
    /// The functions that look a member up by a string.
    pub lookups: &'static str,
    /// The functions and members that give many members at once, or can do anything.
    pub reflectors: &'static str,
    /// What lets a class see each of its heirs as that is made.
    pub class_hooks: &'static str,
    /// The functions that only make a wrapper look like the function that it wraps.
    pub wrapping_helpers: &'static str,
    /// The members of a function that hold its name.
    pub function_names: &'static str,
    /// The names by which a program gets at a module that it does not import.
    pub module_loaders: &'static str,
    /// The packages that use of a value only what a template spells.
    pub template_engines: &'static str,
    /// Those of the files of a package that hold machine code.
    pub native_endings: &'static str,
    /// Whether a type, as it is written, may let any value through.
    pub is_vague_type: fn(&str) -> bool,
    /// The top-level modules that a text may import.
    pub imported_packages: fn(&str) -> Vec<String>,
}

/// The names of the members that the language itself uses.
pub struct Protocols {
    pub call: &'static [&'static str],
    pub iterate: &'static [&'static str],
    pub next: &'static [&'static str],
    pub enter: &'static [&'static str],
    pub get_item: &'static [&'static str],
    pub set_item: &'static [&'static str],
    /// Each takes the other operand.
    pub operators: &'static [&'static str],
    /// It gives what a class attribute reads as.
    pub describe: &'static [&'static str],
    /// It gives the members that are not found.
    pub fall_back: &'static [&'static str],
    /// It holds an instance's fields by their names.
    pub fields: &'static [&'static str],
    pub class: &'static [&'static str],
    /// It holds what the instances of a class share.
    pub prototype: &'static [&'static str],
    /// It gives out all of an instance's fields with their names.
    pub listing: &'static [&'static str],
    /// It holds all that a function is given.
    pub arguments: &'static [&'static str],
    /// It hands a value that is awaited to a callback.
    pub then: &'static [&'static str],
    /// It gives a value that is awaited back as it is.
    pub settle: &'static [&'static str],
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FunctionEffect {
    /// It keeps nothing of its arguments, and gives a built-in value.
    Inspect,
    /// It can give anything that the program defines.
    Reflect,
    /// It gives its argument at this position, or a copy.
    Same(usize),
    /// It makes a container of the elements of its arguments.
    Collect(ContainerKind),
    /// It makes a container of its arguments.
    Pack,
    /// It gives an element of its first argument, or another argument.
    Pick,
    /// It makes tuples of the elements of its arguments, after this many plain values.
    Zip(u32),
    /// It calls its first argument with the elements of the others.
    Map,
    /// It makes a mapping that calls its first argument for what it lacks.
    Default,
    GetMember,
    SetMember,
    ClassOf,
    FieldsOf,
    /// It lists the values of its argument's members, or those with their names.
    Members,
    NamedMembers,
    /// It gives its first argument the members of the others.
    Assign,
    /// It gives its first argument the members that its second describes.
    Define,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum MethodEffect {
    Inspect,
    /// It stores its arguments, and may move the other elements.
    Put,
    /// It stores its second argument under its first.
    PutKeyed,
    /// It takes in the elements of its arguments.
    Merge,
    /// It gives an element, or a further argument.
    Get,
    /// It gives the container or a copy of it, with the elements of any arguments.
    Copy,
    /// It shows each element to a callback, and may move them.
    Visit,
    Values,
    Keys,
    Entries,
    Map,
    /// It calls a function, with a receiver first and then the arguments, or a list of them.
    Call,
    Apply,
    Bind,
}

impl ValueRules {
    /// `path` is a function's last two names.
    pub fn function(&self, path: &str) -> Option<FunctionEffect> {
        let effect =
            |name: &str| self.functions.iter().find(|(names, _)| is_among(names, name)).map(|(_, effect)| *effect);
        effect(path).or_else(|| effect(&format!("{}.*", path.split_once('.')?.0)[..]))
    }

    /// Whether the language itself calls a method of this name.
    pub fn is_special(&self, name: &str) -> bool {
        !self.special_affix.is_empty() && name.starts_with(self.special_affix) && name.ends_with(self.special_affix)
    }

    pub fn method(&self, name: &str) -> Option<MethodEffect> {
        self.methods.iter().find(|(names, _)| is_among(names, name)).map(|(_, effect)| *effect)
    }
}
