// Value categories, moves and forwarding.
#include "see.h"

template <class T> struct Bare { using type = T; };
template <class T> struct Bare<T &> { using type = T; };
template <class T> __device__ typename Bare<T>::type &&move(T &&v) { return static_cast<typename Bare<T>::type &&>(v); }
template <class T> __device__ T &&forward(typename Bare<T>::type &v) { return static_cast<T &&>(v); }

__device__ int category(int &) { return 1; }
__device__ int category(const int &) { return 2; }
__device__ int category(int &&) { return 3; }
template <class T> __device__ int forwarding(T &&v) { return category(forward<T>(v)) * 10 + category(v); }

// `history` gains a digit for each copy (1), move (2), copy assignment (3) and move assignment (4).
struct Token {
    int history = 0;
    Token() = default;
    __device__ Token(const Token &o) : history(o.history * 10 + 1) {}
    __device__ Token(Token &&o) : history(o.history * 10 + 2) { o.history = -1; }
    __device__ Token &operator=(const Token &o) { history = o.history * 10 + 3; return *this; }
    __device__ Token &operator=(Token &&o) { history = o.history * 10 + 4; return *this; }
};
struct Implicit { Token token; };
struct WithDestructor { Token token; __device__ ~WithDestructor() {} };
struct Defaulted {
    Token token;
    Defaulted() = default;
    Defaulted(Defaulted &&) = default;
    Defaulted(const Defaulted &) = delete;
};
struct Plain { int n; };
__device__ Token pass(Token t) { return t; }
__device__ Token pass_reference(Token &t) { return t; }

__global__ void test(long long *out, int one) {
    int n = 0; const int fixed = 0; Plain plain = {}; int &&named = 5;
    SEE(category(n)); SEE(category(fixed)); SEE(category(1)); SEE(category(move(n))); SEE(category(move(fixed)));
    SEE(category(named)); SEE(category(n + 0)); SEE(category(++n)); SEE(category(n++)); SEE(category(1.0));
    SEE(category(plain.n)); SEE(category(Plain().n)); SEE(category(move(plain).n)); SEE(category((short &)n));
    SEE(category(one ? n : named)); SEE(category(one ? n : 0)); SEE(category(one ? move(n) : move(named)));
    SEE(forwarding(n)); SEE(forwarding(fixed)); SEE(forwarding(1));
    named += 1; SEE(named); int &&same = move(n); same = 9; SEE(n); SEE_TYPE(move(n), int &&);

    Token a, b = a, c = move(b); SEE(c.history); SEE(b.history);
    a = c; SEE(a.history); a = move(c); SEE(a.history); a = Token(); SEE(a.history);
    const Token constant; Token d = move(constant); SEE(d.history);
    SEE(pass(a).history); SEE(pass(Token()).history); SEE(pass_reference(a).history);
    Implicit i, j = move(i); SEE(j.token.history); i = move(j); SEE(i.token.history);
    WithDestructor k, l = move(k); SEE(l.token.history);
    Defaulted m, o = move(m); SEE(o.token.history);
}
