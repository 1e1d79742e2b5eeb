// European option prices, in either precision.
template <typename Real>
__device__ Real normal_cdf(Real x)
{
    return Real(0.5) * erfc(-x * Real(0.70710678118654752440));
}

template <typename Real>
__global__ void price(Real *call, Real *put, const Real *spot, const Real *strike, const Real *years, Real rate,
                      Real volatility, int n)
{
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    const Real spread = volatility * sqrt(years[i]);
    const Real d1 = (log(spot[i] / strike[i]) + (rate + volatility * volatility / 2) * years[i]) / spread;
    const Real discounted = strike[i] * exp(-rate * years[i]);
    const Real value = spot[i] * normal_cdf(d1) - discounted * normal_cdf(d1 - spread);
    call[i] = value;
    put[i] = value - spot[i] + discounted;
}

template __global__ void price<float>(float *, float *, const float *, const float *, const float *, float, float, int);
template __global__ void price<double>(double *, double *, const double *, const double *, const double *, double,
                                       double, int);
