//! The ways in which languages differ that need no code to tell. Each trait says one thing.

bitflags::bitflags! {
    #[derive(Clone, Copy)]
    pub struct Traits: u64 {
        // Names and modules

        /// Other files can import any top-level name, with no export statement.
        const EXPORTS_EVERYTHING = 1;
        /// A file is a module, which is a value at run time, and sees nothing of another without importing it.
        const MODULE_OBJECTS = 1 << 1;
        /// A module can be written inside a file, and is named by a path with `::`.
        const MODULES_ARE_ITEMS = 1 << 2;
        /// To import a file is to run it, or to take in its text.
        const IMPORTS_RUN_FILES = 1 << 3;
        /// To import a module is to run the file of each package around it.
        const PACKAGES_RUN = 1 << 4;
        /// An import leads on from the real path of a file that is reached through a link.
        const REAL_PATHS = 1 << 5;
        /// The files of a folder share one scope.
        const FOLDER_IS_PACKAGE = 1 << 6;
        /// Where an import leads depends on config files, so a broken one can hide a use.
        const CONFIGURED_IMPORTS = 1 << 7;
        /// Any file can add to a namespace.
        const OPEN_NAMESPACES = 1 << 8;
        /// A package clause continues the one around it.
        const NESTED_PACKAGES = 1 << 9;
        /// Code that does not spell a name cannot be taken to use it under another.
        const KEEPS_NAMES = 1 << 10;
        /// A module, a type, a macro and a value of one name are four symbols.
        const KINDS_APART = 1 << 11;
        /// A type, a variable and a function of one name are three symbols.
        const SORTS_APART = 1 << 12;
        /// A variable is written with `$`, and so shares no name with anything else.
        const SIGILS = 1 << 13;
        /// A function sees the locals of its caller.
        const DYNAMIC_SCOPE = 1 << 14;
        /// What looks like the definition of a variable may only assign to that of another file.
        const UNDECLARED_GLOBALS = 1 << 15;
        /// A caller can name a parameter.
        const KEYWORD_ARGUMENTS = 1 << 16;

        // Types

        /// A variable with no declared type can be given a value of any type.
        const DYNAMIC = 1 << 17;
        /// It is compiled from a closed set of files, so its server knows better than our scope rules.
        const COMPILED = 1 << 18;
        /// Any value of the right shape can stand in for an instance of a class.
        const STRUCTURAL = 1 << 19;
        /// A type satisfies an interface without saying so.
        const IMPLICIT_INTERFACES = 1 << 20;
        /// Nothing is left of an interface or a type alias at run time.
        const ERASED_TYPES = 1 << 21;
        /// An interface is implemented in a block that can hold nothing else, and its methods are seen only where it
        /// is imported.
        const TRAIT_BLOCKS = 1 << 22;

        // Members

        /// A method names its class's members with no receiver.
        const IMPLICIT_RECEIVER = 1 << 23;
        /// Code calls a constructor only by its class, and a method of the class's name is one.
        const CLASS_NAMED_CONSTRUCTORS = 1 << 24;
        /// Only a member that is marked as virtual can be overridden.
        const MARKED_OVERRIDES = 1 << 25;
        /// Members are settled by the compiler: no string looks one up, and a class is no value.
        const FIXED_MEMBERS = 1 << 26;
        /// A computed name is looked up on a value itself, and not on some mirror of its type.
        const REFLECTIVE = 1 << 27;
        /// A top-level function is a method of every value.
        const GLOBALS_ARE_MEMBERS = 1 << 28;
        /// A block in another file of its unit can add members to a type.
        const EXTENSIONS = 1 << 29;
        /// Any file can declare more of a class.
        const OPEN_CLASSES = 1 << 30;
        /// A static member never stands in for an instance member.
        const STATICS_APART = 1 << 31;
        /// A field and a method of one class can have one name.
        const FIELDS_APART = 1 << 32;
        /// A record's component is both a field and its accessor.
        const RECORD_COMPONENTS = 1 << 33;
        /// A field can implement a method.
        const VALUES_IMPLEMENT_METHODS = 1 << 34;
        /// A literal can set fields by their position.
        const POSITIONAL_FIELDS = 1 << 35;
        /// `{ size }` makes an object with the key `size`, which keeps its name when the variable gets another.
        const OBJECT_SHORTHANDS = 1 << 36;

        // Text

        /// A function is passed by a string of its name.
        const CALLABLE_STRINGS = 1 << 37;
        /// Config and frameworks name a symbol by a string of its dotted path.
        const DOTTED_PATHS = 1 << 38;
        /// A string that opens a body is its docs.
        const DOCSTRINGS = 1 << 39;
        /// Indentation makes its blocks.
        const INDENTED_BLOCKS = 1 << 40;
        /// A class's body runs from the top, as a module does.
        const CLASS_BODIES_RUN = 1 << 41;
        /// A decorator is a function that is called with what it decorates.
        const DECORATORS_ARE_CALLS = 1 << 42;
        /// Single and double quotes make the same string.
        const ONE_KIND_OF_QUOTE = 1 << 43;
        /// Parentheses around a member or a call change nothing.
        const PARENTHESES_ONLY_GROUP = 1 << 44;
        /// An HTML page can hold its code.
        const RUNS_IN_PAGES = 1 << 45;
        /// Its strings often hold the code of other languages.
        const HOLDS_OTHER_CODE = 1 << 46;
    }
}

impl Traits {
    /// What the statically compiled languages share.
    pub(super) const STATIC: Traits = Traits::of(&[Traits::COMPILED, Traits::FIXED_MEMBERS, Traits::KINDS_APART]);
    /// What the descendants of Simula share.
    pub(super) const CLASS_BASED: Traits =
        Traits::of(&[Traits::IMPLICIT_RECEIVER, Traits::CLASS_NAMED_CONSTRUCTORS, Traits::KEEPS_NAMES]);

    pub(super) const fn of(traits: &[Traits]) -> Traits {
        match traits {
            [] => Traits::empty(),
            [first, rest @ ..] => first.union(Traits::of(rest)),
        }
    }
}
