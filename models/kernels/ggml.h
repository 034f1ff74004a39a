// What the kernels know of llama.cpp's structures, and the vectors that they work in.
#include <immintrin.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { F32 = 0, F16 = 1, Q4_0 = 2, Q8_0 = 8 };  // ggml_type, whose numbers GGUF files fix

typedef struct Tensor {  // ggml_tensor
    int type;
    void *buffer;
    int64_t size[4];
    size_t stride[4];
    int operation;
    float options[16];
    int32_t flags;
    struct Tensor *operands[10], *viewed;
    size_t offset;
    char *data, name[64];
    void *layout;
    char padding[8];
} Tensor;

typedef struct {  // the start of ggml_compute_params
    int number, count;
    size_t shared_bytes;
    char *shared;
    void *pool;
} Thread;

void ggml_barrier(void *pool), ggml_threadpool_chunk_set(void *pool, int next);
int ggml_threadpool_chunk_add(void *pool, int count);
void quantize_row_q8_0(const void *values, void *blocks, int64_t length);

// Each says whether it has done the operation. All threads call it, and get the same answer.
bool multiply(const Thread *thread, Tensor *result), attend(const Thread *thread, Tensor *result);

#define INLINE static inline __attribute__((always_inline))
#define UNROLLED _Pragma("clang loop unroll(full)")
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#ifdef __AVX512VNNI__
#define LANES 16
#define WIDE(name) _mm512_##name
#else
#define LANES 8
#define WIDE(name) _mm256_##name
#endif
typedef float Floats __attribute__((ext_vector_type(LANES), aligned(4), may_alias));
typedef int32_t Ints __attribute__((ext_vector_type(LANES), aligned(4), may_alias));
typedef int16_t Halves __attribute__((ext_vector_type(LANES), aligned(2), may_alias));

INLINE Floats widened(Halves halves) { return WIDE(cvtph_ps)(halves); }

// Threads take jobs by number, so that a slow core does fewer.
INLINE int first_job(const Thread *thread) {
    if (!thread->number) ggml_threadpool_chunk_set(thread->pool, thread->count);
    ggml_barrier(thread->pool);
    return thread->number;
}

INLINE int next_job(const Thread *thread) { return ggml_threadpool_chunk_add(thread->pool, 1); }
