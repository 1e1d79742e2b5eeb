struct Point { int x, y; int count; };
namespace geometry { __device__ int area(int side) { return side * side; } }
__device__ int later_uses() { return defined_below; }  // error: use of undeclared name 'defined_below'
__device__ int defined_below;

__global__ void kernel(int *out, Point *point, int length) {
    out[0] = lenght;                    // error: use of undeclared name 'lenght'; did you mean 'length'?
    out[1] = point->conut;              // error: 'Point' has no member named 'conut'; did you mean 'count'?
    out[2] = point.x;                   // error: did you mean '->'?
    out[3] = geometry::volume(2);       // error: use of undeclared name 'geometry::volume'
    flaot scale = 2;                    // error: use of undeclared name 'flaot'; did you mean 'float'?
    out[4] = scale;
    out[4] = point[0]->x;               // error: 'Point' is not a pointer; did you mean '.'?
    __synchthreads();                   // error: did you mean '__syncthreads'?
    int twice, twice;                   // error: 'twice' is declared twice in this block
    out[5] = Point;                     // error: expected
    out[6] = later_uses();
}

__global__ void second(int *out) { auto address = later_uses; out[0] = address(); }
