// Templates of functions, classes, members, variables and aliases, with every kind of parameter.
#include "see.h"

template <class T> __device__ T twice(T value) { return value + value; }
template <int N, typename T = int> __device__ T scaled(T value = 1) { return N * value; }
template <class T, int N = sizeof(T), bool Large = (N > 4)> struct Stack {
    T items[N];
    int size = 0;
    static constexpr bool large = Large;
    struct Cursor { T *at; };
    __device__ Stack &push(T item) { items[size++] = item; return *this; }
    __device__ T pop();
    __device__ Cursor top();
    template <class U> __device__ U first_as() const { return U(items[0]); }
    template <int K> __device__ T at() const;
    __device__ int never_called() { return T::no_such_member; }
    __device__ friend int depth(const Stack &stack) { return stack.size; }
};
template <class T, int N, bool Large> __device__ T Stack<T, N, Large>::pop() { return items[--size]; }
template <class U, int M, bool L> __device__ typename Stack<U, M, L>::Cursor Stack<U, M, L>::top() {
    return {items + size - 1};
}
template <class T, int N, bool Large> template <int K> __device__ T Stack<T, N, Large>::at() const { return items[K]; }

template <class T> struct Box {
    T value;
    __device__ Box(T value) : value(value) {}
    template <class U> __device__ Box(const Box<U> &other) : value(other.value + 1) {}
    template <class U> friend struct Box;
};
template <class T> using Boxed = Box<Box<T>>;
template <class T> using Pointer = T *;
template <class T> constexpr T third = T(10) / 3;
template <template <class> class Wrapper, class T> __device__ int wrapped_size() { return sizeof(Wrapper<T>); }
template <class T, T Value> struct Constant { static constexpr T value = Value; };
template <auto Value> __device__ int size_of_value() { return sizeof(Value) * 100 + int(Value); }
enum class Mode { add, multiply };
template <Mode M> __device__ int combine(int a, int b) { return M == Mode::add ? a + b : a * b; }
template <int (*F)(int)> __device__ int through(int n) { return F(n); }
template <class T> __device__ int calls() { static int count; return ++count; }
template <class T> __device__ T declared_first(T);
template <class S> __device__ int dependent(S &s) { typename S::Cursor c = s.top(); return *c.at + s.template at<0>(); }
template <class T> __device__ T declared_first(T value) { return value - 1; }
template struct Box<long>;
template __device__ short twice<short>(short);

__global__ void test(long long *out, int one) {
    SEE(twice(4 * one)); SEE_REAL(twice(1.25f)); SEE(twice<int>(2.9)); SEE(twice<unsigned char>(200));
    SEE(scaled<3>()); SEE_REAL(scaled<-2>(0.25)); SEE(scaled<(3 > 2), long>(5)); SEE(declared_first(3));
    Stack<int> stack; stack.push(5).push(6).push(7);
    SEE(stack.pop()); SEE(stack.at<1>()); SEE(depth(stack)); SEE(dependent(stack)); SEE_REAL(stack.first_as<float>());
    SEE(sizeof(Stack<double>)); SEE(Stack<double>::large); SEE(Stack<char, 2>::large);
    SEE(__is_same(Stack<int>, Stack<signed, 2 + 2, false>));
    Box<int> box = 1; Box<long> other = box; Box<int> copy = box; SEE(other.value); SEE(copy.value);
    Boxed<char> nested(Box<char>('a')); SEE(nested.value.value); Pointer<int> p = &box.value, q = p; SEE(*q);
    SEE(third<int>); SEE_REAL(third<float>); SEE(wrapped_size<Box, short>()); SEE(wrapped_size<Pointer, char>());
    SEE(Constant<char, 'x'>::value); SEE(Constant<unsigned long, ~0ul>::value);
    SEE(size_of_value<'a'>()); SEE(size_of_value<97L>()); SEE(size_of_value<Mode::multiply>());
    SEE(combine<Mode::add>(3, 4)); SEE(combine<Mode::multiply>(3, 4)); SEE(through<twice<int>>(8));
    calls<int>(); calls<int>(); SEE(calls<int>()); SEE(calls<char>());
}
