// The functions of llama.cpp that this library stands in for.
#include "ggml.h"

int madvise(void *, size_t, int), pause(void), usleep(unsigned);

// llama.cpp's own, which build.py fills in.
bool (*their_ggml_cpu_extra_compute_forward)(const Thread *, Tensor *);
void *(*their_ggml_aligned_malloc)(size_t);

// trial.py shows an operation of each kind, since its number changes between versions.
int product_operation = -1, attention_operation = -1;
const int tensor_overhead = sizeof(Tensor) + 32;  // with the ggml_object before it

void take_over_attention(const Tensor *result) { attention_operation = result->operation; }

void take_over_product(const Tensor *of_nibbles) {
    extern void *nibbles_layout;
    product_operation = of_nibbles->operation, nibbles_layout = of_nibbles->operands[0]->layout;
}

void say_nothing(int level, const char *text, void *unused) {}  // a logger, for the trial

static volatile bool halted;

void halt(void *unused) {
    halted = true;
    usleep(20000);  // time for the engine to reach its next operation
}

// llama.cpp offers every operation here before it does the operation itself.
bool ggml_cpu_extra_compute_forward(const Thread *thread, Tensor *result) {
    while (halted) pause();
    return (result->operation == product_operation && multiply(thread, result)) ||
           (result->operation == attention_operation && attend(thread, result)) ||
           their_ggml_cpu_extra_compute_forward(thread, result);
}

// Every token reads all the weights, which is faster from huge pages.
void *ggml_aligned_malloc(size_t bytes) {
    enum { HUGE_PAGE = 2 << 20, MADV_HUGEPAGE = 14 };
    char *memory = their_ggml_aligned_malloc(bytes);
    const size_t skipped = -(uintptr_t)memory % HUGE_PAGE;
    if (memory && bytes > 16 * HUGE_PAGE) madvise(memory + skipped, bytes - skipped, MADV_HUGEPAGE);
    return memory;
}
