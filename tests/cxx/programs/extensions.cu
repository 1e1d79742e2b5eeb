// `...` as the overload of last resort, the noexcept operator, user-defined literals and aligned typedefs.
#include "see.h"

#include <cstddef>
#include <type_traits>
#include <utility>

struct Box { short v; };
template <class T> __device__ auto width(T x, int) -> decltype(x.v, 0) { return sizeof(x.v); }
template <class T> __device__ int width(T, ...) { return -1; }
__device__ constexpr int rank(long) { return 1; }
__device__ constexpr int rank(...) { return 2; }
struct Anything { int n; __device__ Anything(...) : n(7) {} };

__device__ int quiet(int) noexcept;
__device__ int loud(int);
template <class T> __device__ void small(T) noexcept(sizeof(T) < 4);
template <class T> __device__ void relay(T value) noexcept(noexcept(small(value)));
struct Moves { __device__ Moves(); __device__ Moves(Moves &&) noexcept; __device__ Moves(const Moves &); };
struct Holds { Moves moves; };
struct Promises { Moves moves; Promises() noexcept = default; Promises(const Promises &) noexcept = default; };
struct Ends { __device__ ~Ends() noexcept(false); };

__device__ constexpr unsigned long long operator""_k(unsigned long long n) { return n * 1024; }
__device__ constexpr double operator"" _k(long double n) { return n * 1000; }
__device__ constexpr int operator""_length(const char *text, size_t n) { return n * 1000 + text[0]; }
__device__ constexpr int operator""_next(char c) { return c + 1; }
__device__ constexpr int operator""_second(const char *digits) { return digits[1]; }
template <char... Digits> __device__ constexpr int operator""_sum() { return (0 + ... + (Digits - '0')); }

typedef float Wide __attribute__((aligned(16)));
typedef int Row[3] __attribute__((aligned(32)));
typedef struct { char a, b, c; } Triple __attribute__((aligned(8)));
using Again = Wide;
namespace inner { using ::Wide; }
struct Mixed { char c; Wide w; char d; Row r; Triple t; char e; Wide *p; inner::Wide last; };
struct __attribute__((packed)) Tight { char c; Wide w; };

struct Typed {
    __device__ static int sure(int n) noexcept { return n; }
    __device__ static int unsure(int n) { return -n; }
    __device__ int get() const noexcept { return 5; }
};
template <class F> struct Promised;
template <class R, class... A> struct Promised<R(A...)> { static constexpr int kind = 1; };
template <class R, class... A> struct Promised<R(A...) noexcept> { static constexpr int kind = 2; };
template <class R, class C, bool B> struct Promised<R (C::*)() const noexcept(B)> { static constexpr int kind = 3 + B; };
template <class R, class... A> __device__ int arity(R (*)(A...)) { return sizeof...(A); }
template <class R, class C, class... A> __device__ int arity(R (C::*)(A...) const) { return sizeof...(A); }

__global__ void test(long long *out, int one) {
    SEE(width(Box{}, 0)); SEE(width(3, 0)); SEE(rank(one)); SEE(rank(Box{})); SEE(rank());
    int count = 0;
    SEE(rank(++count, 2.0)); SEE(Anything(++count, &count).n); SEE(count);
    static_assert(rank(1, 2) == 2, "");

    SEE(noexcept(quiet(1))); SEE(noexcept(loud(1))); SEE(noexcept(quiet(loud(1)))); SEE(noexcept(++count)); SEE(count);
    SEE(noexcept(relay('a'))); SEE(noexcept(relay(1))); SEE(noexcept(Box())); SEE(noexcept(Holds())); SEE(noexcept(Ends()));
    SEE(noexcept(Holds(std::move(std::declval<Holds &>()))));
    SEE(std::is_nothrow_move_constructible_v<Holds>); SEE(std::is_nothrow_copy_constructible_v<Holds>);
    SEE(std::is_nothrow_move_assignable_v<Box>); SEE(noexcept(Promises())); SEE(noexcept(false && loud(1)));
    SEE(std::is_nothrow_copy_constructible_v<Promises>); SEE(noexcept(std::swap(count, count)));

    SEE(3_k); SEE(0x1e_k); SEE(1.5_k); SEE(2e1_k); SEE(1'000_k); SEE("ab" "c"_length); SEE('a'_next);
    SEE(0x12_second); SEE(1234_sum);

    SEE(alignof(Wide)); SEE(sizeof(Wide)); SEE(alignof(Again)); SEE(alignof(Row)); SEE(sizeof(Triple)); SEE(alignof(Wide *));
    SEE(offsetof(Mixed, w)); SEE(offsetof(Mixed, d)); SEE(offsetof(Mixed, r)); SEE(offsetof(Mixed, t));
    SEE(offsetof(Mixed, p)); SEE(offsetof(Mixed, last)); SEE(sizeof(Mixed)); SEE(sizeof(Tight));
    Row row = {one, 2, 3};
    SEE(__alignof__(row)); SEE(row[one]); SEE_TYPE(Wide(1), float);

    int (*strict)(int) noexcept = Typed::sure, (*plain)(int) = one ? strict : Typed::unsure, (&bound)(int) = Typed::sure;
    int (Typed::*member)() const = &Typed::get;
    SEE(noexcept(strict(1))); SEE(noexcept(plain(1))); SEE(plain(2) + bound(3)); SEE(plain == strict); SEE((Typed().*member)());
    SEE(noexcept((Typed().*&Typed::get)())); SEE(std::is_convertible_v<decltype(plain), decltype(strict)>);
    SEE(Promised<decltype(Typed::sure)>::kind); SEE(Promised<decltype(Typed::unsure)>::kind); SEE(Promised<decltype(&Typed::get)>::kind);
    SEE(Promised<decltype(member)>::kind); SEE(arity(Typed::sure)); SEE(arity(&Typed::get));

    typedef unsigned Loose __attribute__((aligned(1)));
    struct Header { char kind; Loose size; } header = {1, 2};
    alignas(4) unsigned char bytes[8] = {1, 2, 3, 4, 5, 6};
    Loose *word = (Loose *)(bytes + one); *word += header.size;
    SEE(alignof(Loose)); SEE(sizeof(Header)); SEE(*word); SEE(bytes[1]);
}
