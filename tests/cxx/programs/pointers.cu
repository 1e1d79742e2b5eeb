// Addresses, pointer arithmetic and comparison.
#include "see.h"

struct Point { int x, y, z; };
struct Node { int value; Node *next; };
__device__ void exchange(int *a, int *b) { int held = *a; *a = *b; *b = held; }
__device__ int *largest(int *__restrict__ first, const int *last) {
    int *best = first;
    for (; first != last; first++) if (*first > *best) best = first;
    return best;
}

__global__ void test(long long *out, int one) {
    int values[6] = {10, 20, 60, 40, 50, 30};
    int *p = values + one, *q = &values[4];
    SEE(*p); SEE(p[2]); SEE(q[-one]); SEE(2[p]); SEE(*(2 + p)); SEE(*(q - 3u)); SEE(q - p); SEE(p - q);
    SEE(p < q); SEE(p >= q); SEE(p + 3 == q); SEE(p != nullptr); SEE(!p); SEE(p && q); SEE_TYPE(q - p, long);
    SEE(*p++); SEE(*++p); SEE((*p)++); SEE(++*p); SEE(*--p); p += 2; SEE(*p); p -= one; SEE(*p);
    unsigned char small = 200 * one; signed char back = -2 * one;
    SEE(values[small - 198]); SEE(q[back]); SEE(values[one == 1]);

    exchange(values, q); SEE(values[0]); SEE(values[4]);
    *largest(values, values + 6) = 0; SEE(values[2]);
    int **indirect = &p; **indirect = 7; *indirect = q; SEE(values[3]); SEE(*p);
    int *table[2] = {values, q}; SEE(table[one][1]); SEE(**table);

    Point points[3] = {{1, 2, 3}, {4, 5, 6}, {7, 8, 9}};
    Point *point = points + 2 * one;
    SEE(point->y); SEE((point - 1)->z); SEE((*point).x); SEE(point - points); SEE((char *)point - (char *)points);
    SEE((unsigned long)point - (unsigned long)points); SEE(((Point *)((unsigned long)points + 12))->x);

    void *erased = point; const void *constant = erased;
    SEE(static_cast<const Point *>(constant)->z); SEE(erased == point); SEE(&*point == point);
    int *null = 0; SEE(null == nullptr); SEE(null ? 1 : 2); SEE((one ? null : q) == 0); SEE((long)null);
    SEE_TYPE(one ? erased : point, void *); SEE_TYPE(one ? p : (const int *)q, const int *);
    SEE_TYPE(one ? nullptr : p, int *);

    Node last = {3, nullptr}, middle = {2, &last}, first = {1, &middle};
    int digits = 0;
    for (Node *node = &first; node; node = node->next) digits = digits * 10 + node->value;
    SEE(digits); SEE(first.next->next->value);
    volatile int changing = 4; volatile int *watch = &changing; *watch = *watch + 1; SEE(changing);
}
