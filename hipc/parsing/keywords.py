"""The reserved words of C++ and of its CUDA and GNU extensions, by the part that they play."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


ALIASES = {
    "__alignof": "alignof",
    "__alignof__": "alignof",
    "_Alignof": "alignof",
    "__asm": "asm",
    "__asm__": "asm",
    "__attribute": "__attribute__",
    "__const": "const",
    "__const__": "const",
    "__decltype": "decltype",
    "__inline": "inline",
    "__inline__": "inline",
    "__restrict": "__restrict__",
    "__signed__": "signed",
    "_Static_assert": "static_assert",
    "__typeof": "__typeof__",
    "typeof": "__typeof__",
    "__volatile": "volatile",
    "__volatile__": "volatile",
}

FUNDAMENTAL = _words(
    "void bool char wchar_t char16_t char32_t short int long signed unsigned __int128 _Float16 float double auto"
)
SPECIFIERS = _words(
    """const volatile __restrict__ static extern inline constexpr consteval constinit typedef friend mutable explicit
    virtual register thread_local __global__ __device__ __host__ __shared__ __constant__ __managed__ __forceinline__
    __noinline__ __grid_constant__"""
)
CLASS_KEYS = _words("struct class union enum")
TYPE_OPERATORS = _words("decltype __typeof__ __underlying_type")
NAMED_CASTS = _words("static_cast reinterpret_cast const_cast")
CONSTANTS = _words("true false nullptr __null this __func__ __FUNCTION__ __PRETTY_FUNCTION__")

# Each is followed by its arguments in parentheses.
ATTRIBUTES = _words("__attribute__ __declspec alignas __align__ __launch_bounds__ __cluster_dims__ __maxnreg__")

# Attributes that are another spelling of a specifier.
ATTRIBUTE_SPECIFIERS = {
    **{word: f"__{word}__" for word in _words("global device host shared constant managed noinline")},
    "always_inline": "__forceinline__",
}

# These look like calls, and take types among their arguments.
TRAITS = _words(
    """__builtin_bit_cast __builtin_offsetof __is_aggregate __is_assignable __is_base_of __is_class __is_constructible
    __is_convertible __is_empty __is_enum __is_nothrow_assignable __is_nothrow_constructible __is_same
    __is_standard_layout __is_trivially_constructible __is_trivially_copyable __is_trivially_destructible __is_union
    __has_virtual_destructor __is_abstract __is_polymorphic"""
)

REFUSED = {
    **dict.fromkeys(("throw", "try", "catch"), "exceptions"),
    **dict.fromkeys(("typeid", "dynamic_cast"), "run-time type information"),
    **dict.fromkeys(("co_await", "co_yield", "co_return"), "coroutines"),
    "_Complex": "_Complex numbers",
    "<=>": "the three-way comparison operator",
}

STARTS_TYPE = FUNDAMENTAL | SPECIFIERS | CLASS_KEYS | ATTRIBUTES | {"typename"}

RESERVED = (
    STARTS_TYPE
    | TYPE_OPERATORS
    | NAMED_CASTS
    | CONSTANTS
    | TRAITS
    | frozenset(REFUSED)
    | _words(
        """alignof asm break case continue default delete do else for goto if namespace new noexcept operator private
        protected public return sizeof static_assert switch template using while"""
    )
)
