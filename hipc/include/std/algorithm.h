// The parts of <algorithm>, <numeric> and <iterator> that one thread can run without a heap.
#pragma once

namespace __hipc {

template <class I, class = void> struct subtracts : std::false_type {};
template <class I>
struct subtracts<I, std::void_t<decltype(std::declval<I>() - std::declval<I>())>> : std::true_type {};

// Restores a heap of `size` elements in which only the one at `parent` is out of place.
template <class I, class Less> constexpr void sift_down(I first, long parent, long size, Less &less) {
    for (long child = 2 * parent + 1; child < size; parent = child, child = 2 * child + 1) {
        if (child + 1 < size && less(first[child], first[child + 1])) ++child;
        if (!less(first[parent], first[child])) return;
        std::iter_swap(first + parent, first + child);
    }
}

}  // namespace __hipc

namespace std {

template <class I> constexpr ptrdiff_t distance(I first, I last) {
    if constexpr (__hipc::subtracts<I>::value) {
        return last - first;
    } else {
        ptrdiff_t steps = 0;
        for (; first != last; ++first) ++steps;
        return steps;
    }
}
template <class I> constexpr void advance(I &position, ptrdiff_t steps) { position += steps; }
template <class I> constexpr I next(I position, ptrdiff_t steps = 1) { return position + steps; }
template <class I> constexpr I prev(I position, ptrdiff_t steps = 1) { return position - steps; }

// Extremes. Of equals, the first is chosen. The forms without a comparison are spelt out because they are common.
template <class T> constexpr const T &min(const T &a, const T &b) { return b < a ? b : a; }
template <class T> constexpr const T &max(const T &a, const T &b) { return a < b ? b : a; }
template <class T, class Less> constexpr const T &min(const T &a, const T &b, Less less) { return less(b, a) ? b : a; }
template <class T, class Less> constexpr const T &max(const T &a, const T &b, Less less) { return less(a, b) ? b : a; }
template <class T> constexpr T min(initializer_list<T> all) { return *std::min_element(all.begin(), all.end()); }
template <class T> constexpr T max(initializer_list<T> all) { return *std::max_element(all.begin(), all.end()); }
template <class T> constexpr pair<const T &, const T &> minmax(const T &a, const T &b) {
    return pair<const T &, const T &>(b < a ? b : a, b < a ? a : b);
}
template <class T> constexpr const T &clamp(const T &value, const T &low, const T &high) {
    return value < low ? low : high < value ? high : value;
}

template <class I, class Less = less<>> constexpr I min_element(I first, I last, Less less = Less()) {
    I best = first;
    for (; first != last; ++first)
        if (less(*first, *best)) best = first;
    return best;
}
template <class I, class Less = less<>> constexpr I max_element(I first, I last, Less less = Less()) {
    I best = first;
    for (; first != last; ++first)
        if (less(*best, *first)) best = first;
    return best;
}

// Searching.
template <class I, class Test> constexpr I find_if(I first, I last, Test test) {
    while (first != last && !test(*first)) ++first;
    return first;
}
template <class I, class Test> constexpr I find_if_not(I first, I last, Test test) {
    while (first != last && test(*first)) ++first;
    return first;
}
template <class I, class T> constexpr I find(I first, I last, const T &value) {
    return std::find_if(first, last, [&](const auto &element) { return element == value; });
}
template <class I, class Test> constexpr bool all_of(I first, I last, Test test) {
    return std::find_if_not(first, last, test) == last;
}
template <class I, class Test> constexpr bool any_of(I first, I last, Test test) {
    return std::find_if(first, last, test) != last;
}
template <class I, class Test> constexpr bool none_of(I first, I last, Test test) {
    return std::find_if(first, last, test) == last;
}
template <class I, class Test> constexpr ptrdiff_t count_if(I first, I last, Test test) {
    ptrdiff_t found = 0;
    for (; first != last; ++first) found += bool(test(*first));
    return found;
}
template <class I, class T> constexpr ptrdiff_t count(I first, I last, const T &value) {
    return std::count_if(first, last, [&](const auto &element) { return element == value; });
}
template <class I, class J> constexpr bool equal(I first, I last, J other) {
    for (; first != last; ++first, ++other)
        if (!(*first == *other)) return false;
    return true;
}
template <class I, class J> constexpr bool lexicographical_compare(I first, I last, J other, J other_last) {
    for (; other != other_last; ++first, ++other) {
        if (first == last || *first < *other) return true;
        if (*other < *first) return false;
    }
    return false;
}

// Searching what is sorted.
template <class I, class Test> constexpr I partition_point(I first, I last, Test test) {
    while (first != last) {
        I middle = first + (last - first) / 2;
        if (test(*middle)) first = middle + 1;
        else last = middle;
    }
    return first;
}
template <class I, class T, class Less = less<>>
constexpr I lower_bound(I first, I last, const T &value, Less less = Less()) {
    return std::partition_point(first, last, [&](const auto &element) { return less(element, value); });
}
template <class I, class T, class Less = less<>>
constexpr I upper_bound(I first, I last, const T &value, Less less = Less()) {
    return std::partition_point(first, last, [&](const auto &element) { return !less(value, element); });
}
template <class I, class T, class Less = less<>>
constexpr bool binary_search(I first, I last, const T &value, Less less = Less()) {
    first = std::lower_bound(first, last, value, less);
    return first != last && !less(value, *first);
}
template <class I, class Less = less<>> constexpr bool is_sorted(I first, I last, Less less = Less()) {
    for (I previous = first; first != last; previous = first, ++first)
        if (less(*first, *previous)) return false;
    return true;
}

// Writing.
template <class I, class F> constexpr F for_each(I first, I last, F function) {
    for (; first != last; ++first) function(*first);
    return function;
}
template <class I, class O> constexpr O copy(I first, I last, O out) {
    for (; first != last; ++first, ++out) *out = *first;
    return out;
}
template <class I, class Size, class O> constexpr O copy_n(I first, Size count, O out) {
    for (Size i = 0; i < count; ++i, ++first, ++out) *out = *first;
    return out;
}
template <class I, class O, class Test> constexpr O copy_if(I first, I last, O out, Test test) {
    for (; first != last; ++first)
        if (test(*first)) *out++ = *first;
    return out;
}
template <class O, class T> constexpr void fill(O first, O last, const T &value) {
    for (; first != last; ++first) *first = value;
}
template <class O, class Size, class T> constexpr O fill_n(O out, Size count, const T &value) {
    for (Size i = 0; i < count; ++i, ++out) *out = value;
    return out;
}
template <class O, class F> constexpr void generate(O first, O last, F function) {
    for (; first != last; ++first) *first = function();
}
template <class I, class O, class F> constexpr O transform(I first, I last, O out, F function) {
    for (; first != last; ++first, ++out) *out = function(*first);
    return out;
}
template <class I, class J, class O, class F> constexpr O transform(I first, I last, J other, O out, F function) {
    for (; first != last; ++first, ++other, ++out) *out = function(*first, *other);
    return out;
}

// Rearranging.
template <class I, class J> constexpr void iter_swap(I left, J right) { swap(*left, *right); }
template <class I> constexpr void reverse(I first, I last) {
    for (; first != last && first != --last; ++first) std::iter_swap(first, last);
}

// Heapsort, since it needs neither recursion nor a buffer.
template <class I, class Less = less<>> constexpr void sort(I first, I last, Less less = Less()) {
    long size = last - first;
    for (long parent = size / 2; parent-- > 0;) __hipc::sift_down(first, parent, size, less);
    while (--size > 0) {
        std::iter_swap(first, first + size);
        __hipc::sift_down(first, 0, size, less);
    }
}

// <numeric>.
template <class O, class T> constexpr void iota(O first, O last, T value) {
    for (; first != last; ++first, ++value) *first = value;
}
template <class I, class T, class F = plus<>> constexpr T accumulate(I first, I last, T total, F combine = F()) {
    for (; first != last; ++first) total = combine(total, *first);
    return total;
}
template <class I, class J, class T> constexpr T inner_product(I first, I last, J other, T total) {
    for (; first != last; ++first, ++other) total = total + *first * *other;
    return total;
}
template <class T, class U> constexpr common_type_t<T, U> gcd(T a, U b) {
    using Magnitude = make_unsigned_t<common_type_t<T, U>>;
    Magnitude left = a < 0 ? -Magnitude(a) : a, right = b < 0 ? -Magnitude(b) : b;
    while (right) left = std::exchange(right, left % right);
    return left;
}
template <class T, class U> constexpr common_type_t<T, U> lcm(T a, U b) {
    return a && b ? std::gcd(a, U(0)) / std::gcd(a, b) * std::gcd(T(0), b) : 0;
}

}  // namespace std
