__global__ void kernel(int *p, int n, float x, size_t size) {
    printf("%d %u %x %c %hhd %5.*f %zu %lld %p %s 100%%n\n", n, n, true, 'c', n, n, x, size, size, p, "text");
    printf("%d\n", x);          // warning: '%d' takes 'int', not 'double'
    printf("%f\n", n);          // warning: '%f' takes 'double', not 'int'
    printf("%d\n", size);       // warning: '%d' takes 'int', not 'unsigned long'
    printf("%lu\n", n);         // warning: '%lu' takes 'unsigned long', not 'int'
    printf("%*d\n", x, n);      // warning: '%*d' takes 'int', not 'double'
    printf("%x\n", p);          // warning: not 'int *'
    printf("%d %d\n", n);       // warning: takes 2 arguments, not 1
    printf("none\n", n);        // warning: takes 0 arguments, not 1
    printf("%y\n");             // warning: starts no conversion
    printf("%s\n", n);          // error: '%s' takes 'const char *', not 'int'
    printf("%f\n", p);          // error: '%f' takes 'double', not 'int *'
    printf("%n", p);            // error: '%n' in a format
    printf("%ls", L"wide");     // error: '%ls' in a format
    printf("%1$d", n);          // error: '%1$' in a format
}
