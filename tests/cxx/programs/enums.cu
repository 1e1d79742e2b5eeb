// Plain and scoped enumerations, their underlying types and promotions.
#include "see.h"

enum Colour { red, green = 5, blue, alias = green, negative = -2, next };
enum Unsigned { top = 0x80000000 };
enum Wide { huge = 1LL << 40, after_huge };
enum Byte : unsigned char { most = 255 };
enum class Access : short { none, read = 1 << 0, write = 1 << 1, both = read | write };
enum struct Later : long;
enum struct Later : long { value = -1 };
enum { anonymous = sizeof(int) * 2 };
typedef enum { first, second } Order;
struct Machine { enum State { idle, busy }; enum class Kind { small = 3 }; State state = busy; };
template <int N> struct Square { enum { value = N * N }; };

__device__ constexpr Access operator|(Access a, Access b) { return Access(short(a) | short(b)); }
__device__ Colour &operator++(Colour &c) { return c = Colour(c + 1); }
__device__ int which(int) { return 1; }
__device__ int which(unsigned) { return 2; }
__device__ int which(long) { return 3; }
__device__ int which(unsigned long) { return 4; }
__device__ int which(unsigned char) { return 5; }
__device__ int which(Order) { return 6; }

__global__ void test(long long *out, int one) {
    SEE(red); SEE(blue); SEE(alias); SEE(next); SEE(Colour::green); SEE(top); SEE(after_huge); SEE(anonymous);
    SEE(sizeof(Colour)); SEE(sizeof(Wide)); SEE(sizeof(Byte)); SEE(sizeof(Access)); SEE(Later::value);
    SEE(which(red)); SEE(which(top)); SEE(which(huge)); SEE(which(most)); SEE(which(second)); SEE(which(+second));
    SEE(most + 1); SEE(first - 1 < 0); SEE(top > -1); SEE(green | blue); SEE_REAL(green / 2.0);
    SEE_TYPE(one ? red : blue, Colour); SEE_TYPE(red + red, int); SEE(__is_same(__underlying_type(Order), unsigned));

    Colour c = static_cast<Colour>(4 + one); SEE(c == green); SEE(++c); SEE(!c); SEE(c < negative);
    enum Colour elaborated = Colour(); SEE(elaborated);
    Access access = Access::read | Access::write; SEE(access == Access::both); SEE(access > Access::read);
    SEE(Access{2} == Access::write); SEE(Access(-one) < Access::none); SEE((Byte)(300 * one));
    switch (access) { case Access::read: SEE(1); break; case Access::read | Access::write: SEE(2); break; default:; }
    Machine machine; SEE(machine.state); SEE(machine.idle); SEE(Machine::State::busy); SEE(Machine::Kind::small);
    enum Local { a = 2, b = a * a } local = b; int sized[b]; SEE(local); SEE(sizeof sized); SEE(Square<blue>::value);
}
