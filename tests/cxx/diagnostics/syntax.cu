__global__ void kernel(int *out) {
    int a = 1                           // error: expected ';' after '1'
    int next = a;
    out[0] = next out[0];               // error: expected ';' before 'out'
    out[1] = (a + ) * 2;                // error: expected an expression before ')'
    out[1] = a + &&a;                   // error: expected an expression before '&&'
    out[2] = a ? 1;                     // error: expected ':' before ';'
    out[3] = a @ 2;                     // error: stray '@' in the program
    out[4] = 09;                        // error: '09'
    else out[5] = 0;                    // error: expected an expression before 'else'
    break;                              // error: this 'break' is not in a loop or a switch
    case 1: ;                           // error: this 'case' is not in a switch
    switch (a) { case 1: case 1: ; }    // error: this case appears twice
    long short b;                       // error: 'long short' is not a type
}

struct Unended { int x; }               // error: expected ';' after this struct
__global__ void after(int *out) {}

enum class Mode : float { on };         // error: an enumeration cannot be based on 'float'
struct Settings { Mode mode; };
__global__ void modes(Mode *out, Settings settings) { *out = settings.mode; }

__global__ void jumps(int *out) {
    goto nowhere;                       // error: there is no label 'nowhere' in this function
}

__global__ void conditions(int *out) {
    for (; const int;) {}               // error: a declaration in a condition needs a name and an initializer
    if (int unset) *out = 1;            // error: a declaration in a condition needs a name and an initializer
}
