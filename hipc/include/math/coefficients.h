// The constants and polynomials of the math library. Written by tools/math_coefficients.py: do not edit.
#pragma once

namespace __hipc::math {

// `name_low` is what `name` leaves over, and `name_lowest` what both do.
template <class T> constexpr T pi = sizeof(T) == 4 ? 3.1415927f : 3.141592653589793;
template <class T> constexpr T pi_low = sizeof(T) == 4 ? -8.742278e-08f : 1.2246467991473532e-16;
template <class T> constexpr T half_pi = sizeof(T) == 4 ? 1.5707964f : 1.5707963267948966;
template <class T> constexpr T half_pi_low = sizeof(T) == 4 ? -4.371139e-08f : 6.123233995736766e-17;
template <class T> constexpr T half_pi_lowest = sizeof(T) == 4 ? -1.7151245e-15f : -1.4973849048591698e-33;
template <class T> constexpr T two_over_pi = sizeof(T) == 4 ? 0.63661975f : 0.6366197723675814;
template <class T> constexpr T two_over_pi_low = sizeof(T) == 4 ? 2.5682553e-08f : -3.935735335036497e-17;
template <class T> constexpr T root_pi = sizeof(T) == 4 ? 1.7724539f : 1.772453850905516;
template <class T> constexpr T root_half = sizeof(T) == 4 ? 0.70710677f : 0.7071067811865476;
template <class T> constexpr T ln_2 = sizeof(T) == 4 ? 0.6931472f : 0.6931471805599453;
template <class T> constexpr T ln_2_low = sizeof(T) == 4 ? -1.9046542e-09f : 2.3190468138462996e-17;
template <class T> constexpr T ln_10 = sizeof(T) == 4 ? 2.3025851f : 2.302585092994046;
template <class T> constexpr T ln_10_low = sizeof(T) == 4 ? -3.1975436e-08f : -2.1707562233822494e-16;
template <class T> constexpr T ln_pi = sizeof(T) == 4 ? 1.1447299f : 1.1447298858494002;
template <class T> constexpr T ln_pi_low = sizeof(T) == 4 ? 3.317301e-08f : 1.0265951162707826e-17;
template <class T> constexpr T ln_root_two_pi = sizeof(T) == 4 ? 0.9189385f : 0.9189385332046728;
template <class T> constexpr T ln_root_two_pi_low = sizeof(T) == 4 ? 1.5634177e-08f : -3.8782941580672414e-17;
template <class T> constexpr T log2_e = sizeof(T) == 4 ? 1.442695f : 1.4426950408889634;
template <class T> constexpr T log2_e_low = sizeof(T) == 4 ? 1.925963e-08f : 2.0355273740931033e-17;
template <class T> constexpr T log2_10 = sizeof(T) == 4 ? 3.321928f : 3.321928094887362;
template <class T> constexpr T log2_10_low = sizeof(T) == 4 ? 7.059537e-08f : 1.661617516973592e-16;
template <class T> constexpr T log10_e = sizeof(T) == 4 ? 0.4342945f : 0.4342944819032518;
template <class T> constexpr T log10_e_low = sizeof(T) == 4 ? -1.010305e-08f : 1.098319650216765e-17;
template <class T> constexpr T log10_2 = sizeof(T) == 4 ? 0.30103f : 0.3010299956639812;
template <class T> constexpr T log10_2_low = sizeof(T) == 4 ? -1.4320989e-08f : -2.8037281277851704e-18;
template <class T> constexpr T twelfth = sizeof(T) == 4 ? 0.083333336f : 0.08333333333333333;
template <class T> constexpr T twelfth_low = sizeof(T) == 4 ? -2.483527e-09f : 4.625929269271485e-18;
template <class T> constexpr T euler = sizeof(T) == 4 ? 0.5772157f : 0.5772156649015329;
template <class T> constexpr T euler_low = sizeof(T) == 4 ? -6.637774e-09f : -4.942915152430645e-18;

// 2 / pi in binary. The point follows the first word.
constexpr unsigned long long two_over_pi_words[] = {
    0x0000000000000000, 0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041, 0xfe5163abdebbc561,
    0xb7246e3a424dd2e0, 0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484, 0xe99c7026b45f7e41,
    0x3991d639835339f4, 0x9c845f8bbdf9283b, 0x1ff897ffde05980f, 0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7,
    0x4f463f669e5fea2d, 0x7527bac7ebe5f17b, 0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b6bab
};
constexpr unsigned long long quarter_pi_word = 0xc90fdaa22168c234;

// The first three zeros of J0, J1, Y0 and Y1: where each lies, in two parts, and the slope there.
constexpr double bessel_zeros[12][3] = {
    {2.404825557695773, -1.176691651530894e-16, -0.5191474972894667},
    {5.520078110286311, 8.088597146146722e-17, 0.34026480655836816},
    {8.653727912911013, -2.92812607320779e-16, -0.27145229992838193},
    {3.8317059702075125, -1.5269184090088067e-16, -0.402759395702553},
    {7.015586669815619, -9.414165653410389e-17, 0.30011575252613254},
    {10.173468135062722, 4.482162274768888e-16, -0.2497048770578432},
    {0.8935769662791675, 2.6596231539720385e-17, 0.8794208024971948},
    {3.957678419314858, -1.0764340697562706e-16, -0.40254267177502423},
    {7.086051060301773, -8.835285723085408e-17, 0.3000976149104752},
    {2.197141326031017, -4.8259835876454966e-17, 0.5207864124022675},
    {5.429681040794135, 4.162514026670377e-16, -0.3403180455234406},
    {8.596005868331169, 2.8415838340063664e-16, 0.27145987731153354},
};

// e^t = 1 + t + t^2 P(t), for |t| <= log(2) / 2.
float exp_polynomial(float t) {
    float p = 0.0013862433f;
    p = __hipc_fma(p, t, 0.00836668f);
    p = __hipc_fma(p, t, 0.041667525f);
    p = __hipc_fma(p, t, 0.16666542f);
    return __hipc_fma(p, t, 0.49999997f);
}
double exp_polynomial(double t) {
    double p = 2.5057163509011717e-08;
    p = __hipc_fma(p, t, 2.7626294119862927e-07);
    p = __hipc_fma(p, t, 2.7557396576458956e-06);
    p = __hipc_fma(p, t, 2.480150453376314e-05);
    p = __hipc_fma(p, t, 0.00019841269731653684);
    p = __hipc_fma(p, t, 0.0013888888932305293);
    p = __hipc_fma(p, t, 0.0083333333333835);
    p = __hipc_fma(p, t, 0.04166666666657381);
    p = __hipc_fma(p, t, 0.166666666666666);
    return __hipc_fma(p, t, 0.5000000000000006);
}

// log(1 + t) = t + t^2 P(t), for 1 + t within half an octave of 1.
float log_polynomial(float t) {
    float p = -0.07478835f;
    p = __hipc_fma(p, t, 0.12828536f);
    p = __hipc_fma(p, t, -0.13264295f);
    p = __hipc_fma(p, t, 0.14195275f);
    p = __hipc_fma(p, t, -0.16608089f);
    p = __hipc_fma(p, t, 0.2000124f);
    p = __hipc_fma(p, t, -0.25001603f);
    p = __hipc_fma(p, t, 0.33333337f);
    return __hipc_fma(p, t, -0.49999988f);
}

// log(1 + t) = t + t^2 P(t), for -1/4 <= t <= 1/2.
float log1p_polynomial(float t) {
    float p = -0.042525016f;
    p = __hipc_fma(p, t, 0.1017316f);
    p = __hipc_fma(p, t, -0.13099079f);
    p = __hipc_fma(p, t, 0.14510396f);
    p = __hipc_fma(p, t, -0.16658409f);
    p = __hipc_fma(p, t, 0.19989823f);
    p = __hipc_fma(p, t, -0.24999607f);
    p = __hipc_fma(p, t, 0.3333346f);
    return __hipc_fma(p, t, -0.50000006f);
}

// 2 atanh(x / 2) = x + x^3 P(x^2), for |x| <= 0.3432.
float atanh_polynomial(float t) {
    float p = 0.0004693204f;
    p = __hipc_fma(p, t, 0.0022273548f);
    p = __hipc_fma(p, t, 0.012500266f);
    return __hipc_fma(p, t, 0.08333333f);
}
double atanh_polynomial(double t) {
    double p = 4.51583245723101e-06;
    p = __hipc_fma(p, t, 1.869370962451704e-05);
    p = __hipc_fma(p, t, 8.878696920700431e-05);
    p = __hipc_fma(p, t, 0.0004340273129603443);
    p = __hipc_fma(p, t, 0.0022321428706305038);
    p = __hipc_fma(p, t, 0.012499999999814217);
    return __hipc_fma(p, t, 0.0833333333333342);
}

// 2 atanh(x / 2) = x + x^3 / 12 + x^5 P(x^2), for |x| <= 0.3432.
double long_atanh_polynomial(double t) {
    double p = 2.2885592123218277e-07;
    p = __hipc_fma(p, t, 8.906212827572118e-07);
    p = __hipc_fma(p, t, 4.0699421826280916e-06);
    p = __hipc_fma(p, t, 1.877997419012235e-05);
    p = __hipc_fma(p, t, 8.877841261691777e-05);
    p = __hipc_fma(p, t, 0.0004340277776800362);
    p = __hipc_fma(p, t, 0.0022321428571442717);
    return __hipc_fma(p, t, 0.012499999999999992);
}

// sinh(x) = x + x^3 P(x^2), for |x| <= 1.
float sinh_polynomial(float t) {
    float p = 0.00020372833f;
    p = __hipc_fma(p, t, 0.008330274f);
    return __hipc_fma(p, t, 0.16666716f);
}
double sinh_polynomial(double t) {
    double p = 7.765916630596675e-13;
    p = __hipc_fma(p, t, 1.6056999965204122e-10);
    p = __hipc_fma(p, t, 2.5052126861989364e-08);
    p = __hipc_fma(p, t, 2.7557319130352524e-06);
    p = __hipc_fma(p, t, 0.00019841269841531245);
    p = __hipc_fma(p, t, 0.00833333333333297);
    return __hipc_fma(p, t, 0.16666666666666669);
}

// tanh(x) = x + x^3 P(x^2), for |x| <= 0.875.
float tanh_polynomial(float t) {
    float p = 0.0013631732f;
    p = __hipc_fma(p, t, -0.006985219f);
    p = __hipc_fma(p, t, 0.021001529f);
    p = __hipc_fma(p, t, -0.053755432f);
    p = __hipc_fma(p, t, 0.13330866f);
    return __hipc_fma(p, t, -0.33333236f);
}
double tanh_polynomial(double t) {
    double p = 3.224715089575358e-07;
    p = __hipc_fma(p, t, -2.6454819576142924e-06);
    p = __hipc_fma(p, t, 1.130131112598516e-05);
    p = __hipc_fma(p, t, -3.52057096042441e-05);
    p = __hipc_fma(p, t, 9.428900333423837e-05);
    p = __hipc_fma(p, t, -0.0002378860339659488);
    p = __hipc_fma(p, t, 0.0005895966337306803);
    p = __hipc_fma(p, t, -0.0014557261843265606);
    p = __hipc_fma(p, t, 0.003592108735272546);
    p = __hipc_fma(p, t, -0.008863233165313148);
    p = __hipc_fma(p, t, 0.02186948834758519);
    p = __hipc_fma(p, t, -0.053968253959289524);
    p = __hipc_fma(p, t, 0.13333333333311664);
    return __hipc_fma(p, t, -0.3333333333333315);
}

// sin(x) = x + x^3 P(x^2), for |x| <= 0.8.
float sin_polynomial(float t) {
    float p = -0.00019498839f;
    p = __hipc_fma(p, t, 0.00833203f);
    return __hipc_fma(p, t, -0.16666652f);
}
double sin_polynomial(double t) {
    double p = 1.5890026917978748e-10;
    p = __hipc_fma(p, t, -2.5050641636191404e-08);
    p = __hipc_fma(p, t, 2.7557312950203164e-06);
    p = __hipc_fma(p, t, -0.00019841269827676413);
    p = __hipc_fma(p, t, 0.008333333333319757);
    return __hipc_fma(p, t, -0.1666666666666662);
}

// cos(x) = 1 + x^2 P(x^2), for |x| <= 0.8.
float cos_polynomial(float t) {
    float p = 2.4414254e-05f;
    p = __hipc_fma(p, t, -0.0013887142f);
    p = __hipc_fma(p, t, 0.04166664f);
    return __hipc_fma(p, t, -0.5f);
}
double cos_polynomial(double t) {
    double p = -1.1353610644992426e-11;
    p = __hipc_fma(p, t, 2.0875604266470646e-09);
    p = __hipc_fma(p, t, -2.755731345548452e-07);
    p = __hipc_fma(p, t, 2.480158728628522e-05);
    p = __hipc_fma(p, t, -0.001388888888886881);
    p = __hipc_fma(p, t, 0.04166666666666657);
    return __hipc_fma(p, t, -0.5);
}

// tan(x) = x + x^3 P(x^2), for |x| <= 0.8.
float tan_polynomial(float t) {
    float p = 0.009733755f;
    p = __hipc_fma(p, t, 0.0025363571f);
    p = __hipc_fma(p, t, 0.02479032f);
    p = __hipc_fma(p, t, 0.053311456f);
    p = __hipc_fma(p, t, 0.13339993f);
    return __hipc_fma(p, t, 0.3333311f);
}
double tan_polynomial(double t) {
    double p = 2.265062530555343e-05;
    p = __hipc_fma(p, t, -5.2403184732129516e-05);
    p = __hipc_fma(p, t, 0.00010357293646787893);
    p = __hipc_fma(p, t, -4.194862135832233e-05);
    p = __hipc_fma(p, t, 0.00014771127866428104);
    p = __hipc_fma(p, t, 0.000216876016283718);
    p = __hipc_fma(p, t, 0.000596957921662434);
    p = __hipc_fma(p, t, 0.0014543012682456172);
    p = __hipc_fma(p, t, 0.0035923654337324147);
    p = __hipc_fma(p, t, 0.008863210561230045);
    p = __hipc_fma(p, t, 0.021869490230602157);
    p = __hipc_fma(p, t, 0.053968253900209005);
    p = __hipc_fma(p, t, 0.13333333333471398);
    return __hipc_fma(p, t, 0.3333333333333235);
}

// sin(pi x) = pi x + x^3 P(x^2), for |x| <= 1/4.
float sinpi_polynomial(float t) {
    float p = -0.58933693f;
    p = __hipc_fma(p, t, 2.5497975f);
    return __hipc_fma(p, t, -5.167709f);
}
double sinpi_polynomial(double t) {
    double p = 0.00046157091367136194;
    p = __hipc_fma(p, t, -0.007370029805677644);
    p = __hipc_fma(p, t, 0.08214586984849065);
    p = __hipc_fma(p, t, -0.5992645289658991);
    p = __hipc_fma(p, t, 2.5501640398738807);
    return __hipc_fma(p, t, -5.167712780049959);
}

// cos(pi x) = 1 + x^2 P(x^2), for |x| <= 1/4.
float cospi_polynomial(float t) {
    float p = 0.22974521f;
    p = __hipc_fma(p, t, -1.3348359f);
    p = __hipc_fma(p, t, 4.0586987f);
    return __hipc_fma(p, t, -4.934802f);
}
double cospi_polynomial(double t) {
    double p = -0.00010332138003295969;
    p = __hipc_fma(p, t, 0.0019294093444391642);
    p = __hipc_fma(p, t, -0.02580688053165042);
    p = __hipc_fma(p, t, 0.2353306299578753);
    p = __hipc_fma(p, t, -1.3352627688464114);
    p = __hipc_fma(p, t, 4.058712126416685);
    return __hipc_fma(p, t, -4.934802200544679);
}

// asin(x) = x + x^3 P(x^2), for |x| <= 0.5.
float asin_polynomial(float t) {
    float p = 0.042108715f;
    p = __hipc_fma(p, t, 0.024211599f);
    p = __hipc_fma(p, t, 0.04546455f);
    p = __hipc_fma(p, t, 0.07495334f);
    return __hipc_fma(p, t, 0.16666752f);
}
double asin_polynomial(double t) {
    double p = 0.031810453403294824;
    p = __hipc_fma(p, t, -0.01607383790383481);
    p = __hipc_fma(p, t, 0.01943131839174411);
    p = __hipc_fma(p, t, 0.006563739590418124);
    p = __hipc_fma(p, t, 0.012160885731621687);
    p = __hipc_fma(p, t, 0.013886506972986382);
    p = __hipc_fma(p, t, 0.017359576505477373);
    p = __hipc_fma(p, t, 0.022371766438304318);
    p = __hipc_fma(p, t, 0.030381958797878136);
    p = __hipc_fma(p, t, 0.044642856836047275);
    p = __hipc_fma(p, t, 0.0750000000032883);
    return __hipc_fma(p, t, 0.16666666666665433);
}

// atan(x) = x + x^3 P(x^2), for |x| <= 1.
float atan_polynomial(float t) {
    float p = -0.0017389732f;
    p = __hipc_fma(p, t, 0.01066674f);
    p = __hipc_fma(p, t, -0.030709004f);
    p = __hipc_fma(p, t, 0.057478942f);
    p = __hipc_fma(p, t, -0.08374951f);
    p = __hipc_fma(p, t, 0.1094222f);
    p = __hipc_fma(p, t, -0.1426229f);
    p = __hipc_fma(p, t, 0.1999836f);
    return __hipc_fma(p, t, -0.33333293f);
}
double atan_polynomial(double t) {
    double p = 1.2851805242397334e-05;
    p = __hipc_fma(p, t, -0.00014841831625624026);
    p = __hipc_fma(p, t, 0.000813964717957847);
    p = __hipc_fma(p, t, -0.0028355190990207095);
    p = __hipc_fma(p, t, 0.007099985521128468);
    p = __hipc_fma(p, t, -0.013763346705652345);
    p = __hipc_fma(p, t, 0.021838074673802617);
    p = __hipc_fma(p, t, -0.02978335206593911);
    p = __hipc_fma(p, t, 0.03656514353516968);
    p = __hipc_fma(p, t, -0.04215367849911121);
    p = __hipc_fma(p, t, 0.047208494315127504);
    p = __hipc_fma(p, t, -0.052530783065543436);
    p = __hipc_fma(p, t, 0.058804272191223445);
    p = __hipc_fma(p, t, -0.06666386806559987);
    p = __hipc_fma(p, t, 0.07692277677819165);
    p = __hipc_fma(p, t, -0.09090906812665642);
    p = __hipc_fma(p, t, 0.11111110995908832);
    p = __hipc_fma(p, t, -0.14285714282181675);
    p = __hipc_fma(p, t, 0.19999999999944268);
    return __hipc_fma(p, t, -0.3333333333333302);
}

// erf(x) = x + x P(x^2), for |x| <= 1.
float erf_polynomial(float t) {
    float p = 7.842288e-05f;
    p = __hipc_fma(p, t, -0.0008006793f);
    p = __hipc_fma(p, t, 0.0051879627f);
    p = __hipc_fma(p, t, -0.026853643f);
    p = __hipc_fma(p, t, 0.112835824f);
    p = __hipc_fma(p, t, -0.37612626f);
    return __hipc_fma(p, t, 0.12837917f);
}
double erf_polynomial(double t) {
    double p = -7.764805895007783e-10;
    p = __hipc_fma(p, t, 1.370256913134439e-08);
    p = __hipc_fma(p, t, -1.6204216644959769e-07);
    p = __hipc_fma(p, t, 1.6446833684025832e-06);
    p = __hipc_fma(p, t, -1.4924685750072198e-05);
    p = __hipc_fma(p, t, 0.00012055292035174393);
    p = __hipc_fma(p, t, -0.0008548325870703971);
    p = __hipc_fma(p, t, 0.005223977604689966);
    p = __hipc_fma(p, t, -0.02686617064289931);
    p = __hipc_fma(p, t, 0.11283791670942442);
    p = __hipc_fma(p, t, -0.37612638903183454);
    return __hipc_fma(p, t, 0.12837916709551256);
}

// erfc(1 + t) = 2^P(t), for 0 <= t <= 3, as closely as erf needs it.
float log_erfc_polynomial(float t) {
    float p = -0.0016875542f;
    p = __hipc_fma(p, t, 0.013100367f);
    p = __hipc_fma(p, t, -0.059261847f);
    p = __hipc_fma(p, t, -1.216492f);
    p = __hipc_fma(p, t, -3.807216f);
    return __hipc_fma(p, t, -2.6684167f);
}

// (1 + 2x) erfcx(x) = 1 + P(t), where t = (x - 3) / (x + 3) and x >= 0.
float erfcx_polynomial(float t) {
    float p = 7.721118e-05f;
    p = __hipc_fma(p, t, -9.3431816e-05f);
    p = __hipc_fma(p, t, -0.00072624855f);
    p = __hipc_fma(p, t, 0.0018775738f);
    p = __hipc_fma(p, t, 0.002498997f);
    p = __hipc_fma(p, t, -0.02376614f);
    p = __hipc_fma(p, t, 0.06831657f);
    p = __hipc_fma(p, t, -0.11927412f);
    p = __hipc_fma(p, t, 0.12964413f);
    p = __hipc_fma(p, t, -0.047562372f);
    p = __hipc_fma(p, t, -0.13562107f);
    return __hipc_fma(p, t, 0.25300807f);
}
double erfcx_polynomial(double t) {
    double p = 8.463765243459999e-10;
    p = __hipc_fma(p, t, 9.871219928971755e-10);
    p = __hipc_fma(p, t, -8.262391173491797e-09);
    p = __hipc_fma(p, t, -1.3318009208662912e-08);
    p = __hipc_fma(p, t, 4.1190289812179947e-08);
    p = __hipc_fma(p, t, 1.0184920782933968e-07);
    p = __hipc_fma(p, t, -1.406828248977972e-07);
    p = __hipc_fma(p, t, -6.166201451797649e-07);
    p = __hipc_fma(p, t, 3.559768746303697e-07);
    p = __hipc_fma(p, t, 3.472388456555078e-06);
    p = __hipc_fma(p, t, -7.309795803712736e-07);
    p = __hipc_fma(p, t, -2.0100552855512087e-05);
    p = __hipc_fma(p, t, 4.949268719312453e-06);
    p = __hipc_fma(p, t, 0.00012509934668895263);
    p = __hipc_fma(p, t, -0.00010515974269849487);
    p = __hipc_fma(p, t, -0.0007798322707531433);
    p = __hipc_fma(p, t, 0.0018886903498565601);
    p = __hipc_fma(p, t, 0.002529391815871583);
    p = __hipc_fma(p, t, -0.023770514917804506);
    p = __hipc_fma(p, t, 0.06830802734399345);
    p = __hipc_fma(p, t, -0.11927366341533999);
    p = __hipc_fma(p, t, 0.12964515870276014);
    p = __hipc_fma(p, t, -0.04756229435345078);
    p = __hipc_fma(p, t, -0.13562110612458117);
    return __hipc_fma(p, t, 0.25300805826972966);
}

// erfinv(x) = x + x P(x^2), for |x| <= 3/4.
double erfinv_polynomial(double t) {
    double p = 25.829838789983665;
    p = __hipc_fma(p, t, -133.29217604543837);
    p = __hipc_fma(p, t, 324.01733736247587);
    p = __hipc_fma(p, t, -489.8015346205167);
    p = __hipc_fma(p, t, 514.2761416713885);
    p = __hipc_fma(p, t, -397.0716972137184);
    p = __hipc_fma(p, t, 233.13881757591318);
    p = __hipc_fma(p, t, -106.14281968860253);
    p = __hipc_fma(p, t, 37.95209363664465);
    p = __hipc_fma(p, t, -10.672468986627283);
    p = __hipc_fma(p, t, 2.4017060991020545);
    p = __hipc_fma(p, t, -0.39107893344604916);
    p = __hipc_fma(p, t, 0.08470161472827967);
    p = __hipc_fma(p, t, 0.025744446112573306);
    p = __hipc_fma(p, t, 0.036935496611427074);
    p = __hipc_fma(p, t, 0.042809539871876724);
    p = __hipc_fma(p, t, 0.05173238973959549);
    p = __hipc_fma(p, t, 0.0649595877662386);
    p = __hipc_fma(p, t, 0.08655212973352976);
    p = __hipc_fma(p, t, 0.127556175301411);
    p = __hipc_fma(p, t, 0.23201366653466773);
    return __hipc_fma(p, t, -0.11377307454724199);
}

// erfinv(x) = x + x P(t), where t = -log2(1 - x^2) <= 7.
float erfinv_of_log_polynomial(float t) {
    float p = -3.4133704e-10f;
    p = __hipc_fma(p, t, 1.2281931e-08f);
    p = __hipc_fma(p, t, -1.5828746e-07f);
    p = __hipc_fma(p, t, 4.847371e-07f);
    p = __hipc_fma(p, t, 6.9616326e-06f);
    p = __hipc_fma(p, t, -2.9038903e-05f);
    p = __hipc_fma(p, t, -0.00077787647f);
    p = __hipc_fma(p, t, 0.005548902f);
    p = __hipc_fma(p, t, 0.16081965f);
    return __hipc_fma(p, t, -0.11377308f);
}

// erfcinv(y) is roughly s + P(log s), where s = sqrt(-log y) and y <= 1/4.
float erfcinv_polynomial(float t) {
    float p = -0.00049953914f;
    p = __hipc_fma(p, t, 0.0041994452f);
    p = __hipc_fma(p, t, -0.0072327084f);
    p = __hipc_fma(p, t, -0.032116137f);
    p = __hipc_fma(p, t, 0.12796676f);
    p = __hipc_fma(p, t, -0.026965346f);
    return __hipc_fma(p, t, -0.362839f);
}
double erfcinv_polynomial(double t) {
    double p = 1.0653912511780856e-06;
    p = __hipc_fma(p, t, -2.5190530012949153e-05);
    p = __hipc_fma(p, t, 0.000264979014297943);
    p = __hipc_fma(p, t, -0.001621778305170773);
    p = __hipc_fma(p, t, 0.00629481702300506);
    p = __hipc_fma(p, t, -0.015552771632847216);
    p = __hipc_fma(p, t, 0.02184296441602424);
    p = __hipc_fma(p, t, -0.0073383047040749255);
    p = __hipc_fma(p, t, -0.02249722182089763);
    p = __hipc_fma(p, t, -0.002871785170444544);
    p = __hipc_fma(p, t, 0.10937407663842548);
    p = __hipc_fma(p, t, -0.02202108108263217);
    return __hipc_fma(p, t, -0.3632820339050821);
}

// lgamma(x) = (x - 1/2) log(x) - x + log(2 pi) / 2 + P(1 / x^2) / x, for x >= 8.
float stirling_polynomial(float t) {
    float p = 0.00080334395f;
    p = __hipc_fma(p, t, -0.0027782132f);
    return __hipc_fma(p, t, 0.083333336f);
}
double stirling_polynomial(double t) {
    double p = 0.004984083521547507;
    p = __hipc_fma(p, t, -0.0018862141475371097);
    p = __hipc_fma(p, t, 0.0008413883134965809);
    p = __hipc_fma(p, t, -0.0005952358134676036);
    p = __hipc_fma(p, t, 0.0007936507862092634);
    p = __hipc_fma(p, t, -0.0027777777777669745);
    return __hipc_fma(p, t, 0.08333333333333333);
}

// lgamma(1 + t) = t P(t), for |t| <= 1/8.
float lgamma_near_one_polynomial(float t) {
    float p = 0.17080103f;
    p = __hipc_fma(p, t, -0.2106604f);
    p = __hipc_fma(p, t, 0.2705977f);
    p = __hipc_fma(p, t, -0.40066835f);
    p = __hipc_fma(p, t, 0.8224669f);
    return __hipc_fma(p, t, -0.5772157f);
}
double lgamma_near_one_polynomial(double t) {
    double p = -0.08004792487841927;
    p = __hipc_fma(p, t, 0.08708133075830213);
    p = __hipc_fma(p, t, -0.09090179085959696);
    p = __hipc_fma(p, t, 0.10002603182105747);
    p = __hipc_fma(p, t, -0.11133464322567126);
    p = __hipc_fma(p, t, 0.12551036057080353);
    p = __hipc_fma(p, t, -0.1440498957487711);
    p = __hipc_fma(p, t, 0.1695571738414212);
    p = __hipc_fma(p, t, -0.20738555102898798);
    p = __hipc_fma(p, t, 0.2705808084339588);
    p = __hipc_fma(p, t, -0.4006856343865305);
    p = __hipc_fma(p, t, 0.8224670334241098);
    return __hipc_fma(p, t, -0.5772156649015329);
}

// lgamma(2 + t) = t P(t), for |t| <= 1/8.
float lgamma_near_two_polynomial(float t) {
    float p = -0.0075099245f;
    p = __hipc_fma(p, t, 0.020636778f);
    p = __hipc_fma(p, t, -0.06735033f);
    p = __hipc_fma(p, t, 0.32246682f);
    return __hipc_fma(p, t, 0.42278433f);
}
double lgamma_near_two_polynomial(double t) {
    double p = -4.497549803684964e-05;
    p = __hipc_fma(p, t, 0.00010034378708325586);
    p = __hipc_fma(p, t, -0.00022316443354001338);
    p = __hipc_fma(p, t, 0.0005096556520035948);
    p = __hipc_fma(p, t, -0.0011927536917898658);
    p = __hipc_fma(p, t, 0.002890510425643449);
    p = __hipc_fma(p, t, -0.007385551030465092);
    p = __hipc_fma(p, t, 0.020580808427519703);
    p = __hipc_fma(p, t, -0.06735230105319244);
    p = __hipc_fma(p, t, 0.3224670334241134);
    return __hipc_fma(p, t, 0.42278433509846713);
}

}  // namespace __hipc::math
