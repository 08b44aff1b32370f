/* Usage: library FILE...
 * Loads the first of these that is there, as the backend does, and finds a function of cuBLAS's. */
#include "device/cuda/cuda_library.h"
#include "tests/lib/check.h"

int main(int argc, char **argv)
{
    void (*function)(void) = NULL;
    const struct library_symbol symbols[] = {{"cublasGemmEx", &function}, {0}};
    struct cuda_library library = {"the library", (const char *const *)argv + 1, {symbols}};

    CHECK(argc > 1);

    bool installed = cuda_library_installed(&library);
    if (cuda_library_load(&library) < 0) {
        printf("%s: %s\n", installed ? "installed" : "not installed", error_last()->text);
        return 1;
    }
    CHECK(installed && function);
    return 0;
}
