__global__ void kernel(int *out) {
    int a = 1
    out[0] = a;                         // error: expected ';' before 'out'
    out[1] = (a + ) * 2;                // error: expected an expression before ')'
    out[2] = a ? 1;                     // error: expected ':' before ';'
    out[3] = a @ 2;                     // error: stray '@' in the program
    out[4] = 09;                        // error: '09'
    else out[5] = 0;                    // error: expected an expression before 'else'
    break;                              // error: this 'break' is not in a loop or a switch
    case 1: ;                           // error: this 'case' is not in a switch
    switch (a) { case 1: case 1: ; }    // error: this case appears twice
    long short b;                       // error: 'long short' is not a type
}

__global__ void jumps(int *out) {
    goto nowhere;                       // error: there is no label 'nowhere' in this function
}
