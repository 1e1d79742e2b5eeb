// Escape times: a loop that each thread leaves at its own moment.
struct Complex {
    double re, im;
    __device__ Complex(double re, double im = 0) : re(re), im(im) {}
    __device__ double norm() const { return re * re + im * im; }
    __device__ Complex operator+(const Complex &z) const { return Complex(re + z.re, im + z.im); }
    __device__ Complex operator*(const Complex &z) const { return {re * z.re - im * z.im, re * z.im + im * z.re}; }
};

extern "C" __global__ void mandelbrot(short *image, double left, double top, double step, int limit)
{
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    int y = blockIdx.y * blockDim.y + threadIdx.y;
    const Complex c(left + x * step, top + y * step);
    Complex z = 0.0;
    int iterations = 0;
    do {
        z = z * z + c;
    } while (++iterations < limit && z.norm() <= 4.0);
    image[y * gridDim.x * blockDim.x + x] = iterations;
}
