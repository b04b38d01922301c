//! What Python's built-ins do with values.

use std::sync::LazyLock;

use regex::Regex;

use super::imports::STANDARD_LIBRARY;
use crate::base::text::{is_among, pattern};
use crate::lang::values::{FunctionEffect, MethodEffect, Protocols, Reflection, ValueRules};
use crate::syntax::ContainerKind;

#[rustfmt::skip]
const OPERATORS: [&str; 39] = [
    "__add__", "__radd__", "__iadd__", "__sub__", "__rsub__", "__isub__",
    "__mul__", "__rmul__", "__imul__", "__matmul__", "__rmatmul__", "__imatmul__",
    "__truediv__", "__rtruediv__", "__itruediv__", "__floordiv__", "__rfloordiv__", "__ifloordiv__",
    "__mod__", "__rmod__", "__imod__", "__pow__", "__rpow__", "__ipow__",
    "__lshift__", "__rlshift__", "__ilshift__", "__rshift__", "__rrshift__", "__irshift__",
    "__and__", "__rand__", "__iand__", "__or__", "__ror__", "__ior__",
    "__xor__", "__rxor__", "__ixor__",
];

pub(super) static VALUES: ValueRules = ValueRules {
    functions: &[
        (
            "print len str repr ascii int float bool bytes bytearray complex hash id isinstance issubclass callable hasattr delattr \
            any all range ord chr hex oct bin abs round format dir json.dumps warnings.warn \
            str.* path.* math.* inspect.isclass inspect.isfunction inspect.signature",
            FunctionEffect::Inspect,
        ),
        (
            "copy.copy copy.deepcopy iter aiter reversed dataclasses.replace asyncio.run asyncio.wait_for asyncio.create_task \
            asyncio.ensure_future contextlib.closing contextlib.nullcontext weakref.proxy staticmethod classmethod \
            functools.cache functools.update_wrapper types.MappingProxyType",
            FunctionEffect::Same(0),
        ),
        (
            "importlib.* __import__ inspect.getmembers pickle.loads pickle.load eval globals locals",
            FunctionEffect::Reflect,
        ),
        ("typing.cast", FunctionEffect::Same(1)),
        (
            "list tuple set frozenset sorted filter collections.deque itertools.chain itertools.islice itertools.cycle \
            weakref.WeakSet",
            FunctionEffect::Collect(ContainerKind::Bag),
        ),
        (
            "dict collections.OrderedDict collections.ChainMap weakref.WeakKeyDictionary weakref.WeakValueDictionary",
            FunctionEffect::Collect(ContainerKind::Mapping),
        ),
        ("types.SimpleNamespace argparse.Namespace", FunctionEffect::Collect(ContainerKind::Record)),
        ("asyncio.gather", FunctionEffect::Pack),
        ("next anext min max random.choice", FunctionEffect::Pick),
        ("zip itertools.product", FunctionEffect::Zip(0)),
        ("enumerate", FunctionEffect::Zip(1)),
        ("map", FunctionEffect::Map),
        ("collections.defaultdict", FunctionEffect::Default),
        ("getattr", FunctionEffect::GetMember),
        ("setattr object.__setattr__", FunctionEffect::SetMember),
        ("type", FunctionEffect::ClassOf),
        ("vars", FunctionEffect::FieldsOf),
    ],
    methods: &[
        ("index count clear remove discard issubset issuperset isdisjoint close move_to_end", MethodEffect::Inspect),
        ("append appendleft add insert", MethodEffect::Put),
        ("setdefault __setitem__", MethodEffect::PutKeyed),
        ("extend extendleft update", MethodEffect::Merge),
        ("get pop popleft __getitem__", MethodEffect::Get),
        ("copy union intersection difference", MethodEffect::Copy),
        ("sort reverse rotate", MethodEffect::Visit),
        ("values", MethodEffect::Values),
        ("keys", MethodEffect::Keys),
        ("items", MethodEffect::Entries),
    ],
    used_members: &[
        ("dataclasses.astuple vars", "*"),
        ("contextlib.closing contextlib.aclosing", "close aclose"),
        ("print", "write flush"),
        ("dict", "keys"),
        // These go only by special methods, which can give anything.
        ("sum divmod pow open slice memoryview input compile property super object exit quit help breakpoint", ""),
    ],
    encoders: &[("dataclasses.asdict", ""), ("json.dumps json.dump", "vars __dict__ asdict")],
    standard_methods: "close read readinto readline write writelines flush seek tell fileno keys",
    is_standard: |module| is_among(STANDARD_LIBRARY, module.split('.').next().unwrap_or(module)),
    is_built_in: |_| true,
    protocols: Protocols {
        call: &["__call__"],
        iterate: &["__iter__", "__aiter__"],
        next: &["__next__", "__anext__"],
        enter: &["__enter__", "__aenter__"],
        get_item: &["__getitem__"],
        set_item: &["__setitem__"],
        operators: &OPERATORS,
        describe: &["__get__"],
        fall_back: &["__getattr__"],
        fields: &["__dict__"],
        class: &["__class__"],
        prototype: &[],
        listing: &["__dict__", "_asdict"],
        arguments: &[],
        then: &[],
        settle: &[],
    },
    plain_decorators: "staticmethod classmethod abstractmethod override overload final wraps cache lru_cache contextmanager \
        asynccontextmanager dataclass total_ordering runtime_checkable",
    class_methods: "__new__ __init_subclass__ __class_getitem__",
    special_affix: "__",
    has_keyed_members: false,
    has_data_classes: true,
    reflection: Some(Reflection {
        lookups: "getattr hasattr",
        reflectors: "dir vars __dict__ __annotations__ __getattribute__ __dataclass_fields__ getmembers getmembers_static \
            getattr_static attrgetter methodcaller asdict astuple is_dataclass get_type_hints eval exec pickle xmlrpc",
        class_hooks: "metaclass __init_subclass__ __subclasses__",
        wrapping_helpers: "wraps update_wrapper cast",
        function_names: "__name__ __qualname__",
        module_loaders: "importlib __import__ modules getmodule pkgutil runpy pickle eval globals locals",
        template_engines: "jinja2",
        native_endings: "so pyd",
        is_vague_type,
        imported_packages,
    }),
};

/// A type variable is told by its name, as in `T`, `_T_co`, `TModel` and `ModelT`.
fn is_vague_type(written: &str) -> bool {
    static VAGUE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"\b_?(?:\w*Any\w*|\w*[oO]bject|Hashable|[A-Z]\d?|T[A-Z_]\w*|\w*[a-z]T)\b|\b[tT]ype\b(?:[^\[]|$)")
    });
    VAGUE.is_match(written)
}

fn imported_packages(text: &str) -> Vec<String> {
    static IMPORT: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^\s*(?:from +(\w+)[\w.]* +import\b|import +(.+))"));
    let lists = IMPORT.captures_iter(text).map(|found| found.extract::<1>().1[0]);
    let modules = lists.flat_map(|list| list.split(',')).filter_map(|item| item.trim().split(['.', ' ']).next());
    modules.map(str::to_owned).collect()
}
