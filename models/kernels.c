// Products of Q4_0 weights with Q8_0 activations, in place of llama.cpp's. See kernels.py.
//
// llama.cpp multiplies signed by signed bytes, which AVX2 can only imitate. A weight plus 8 is
// unsigned and so small that a whole block's products add up in 16 bits, and the 8s are taken off
// once for each block. That takes less than half the instructions.
#include <immintrin.h>
#include <stddef.h>
#include <stdint.h>

// The layouts of ggml-cpu/repack.h: blocks of 32 values, whose rows take turns every 8 bytes.
typedef struct { uint16_t scale[8]; uint8_t nibbles[128]; } Weights;  // block_q4_0x8
#define BLOCK_BYTES 34                                                // one token's block_q8_0
#define TOKENS 32  // tokens that share one unpacking of the weights
#define BLOCKS 64  // blocks of a row at a time, so that those tokens stay in the cache
#define INLINE static inline __attribute__((always_inline))

typedef struct { float scale; int32_t excess; } Header;
typedef int32_t __attribute__((may_alias, aligned(1))) Four;
typedef void Product(int, float *, size_t, const void *, const void *, int, int);

// Four bytes of each of eight rows in each vector. The rows come out as 0 1 4 5 2 3 6 7.
INLINE __m256 unpack(const Weights *block, __m256i parts[8]) {
    const __m256i low = _mm256_set1_epi8(15), sign = _mm256_set1_epi8((char)0x88);
    for (int half = 0; half < 2; half++) {
        __m256 a = _mm256_loadu_ps((const float *)(block->nibbles + 64 * half));
        __m256 b = _mm256_loadu_ps((const float *)(block->nibbles + 64 * half + 32));
        __m256 pair[2] = {_mm256_shuffle_ps(a, b, 0x88), _mm256_shuffle_ps(a, b, 0xDD)};
        for (int at = 0; at < 2; at++) {
            __m256i both = _mm256_xor_si256(_mm256_castps_si256(pair[at]), sign);
            parts[2 * half + at] = _mm256_and_si256(both, low);
            parts[2 * half + at + 4] = _mm256_and_si256(_mm256_srli_epi16(both, 4), low);
        }
    }
    return _mm256_cvtph_ps(_mm_shuffle_epi32(_mm_loadu_si128((const void *)block->scale), 0xD8));
}

INLINE __m256 in_order(__m256 rows) {
    return _mm256_castpd_ps(_mm256_permute4x64_pd(_mm256_castps_pd(rows), 0xD8));
}

// One token's block against eight rows. `group` is how many tokens take turns in `values`.
INLINE __m256 add_block(__m256 sum, const __m256i parts[8], __m256 scales, const char *values,
                        int group, const Header *header) {
    __m256i total = _mm256_set1_epi32(header->excess), narrow = _mm256_setzero_si256();
#pragma GCC unroll 8
    for (int at = 0; at < 8; at++) {
        __m256i four = _mm256_set1_epi32(*(const Four *)(values + at / 2 * 8 * group + at % 2 * 4));
#if defined(__AVXVNNI__) || (defined(__AVX512VNNI__) && defined(__AVX512VL__))
        total = _mm256_dpbusd_epi32(total, parts[at], four);
#else
        narrow = _mm256_add_epi16(narrow, _mm256_maddubs_epi16(parts[at], four));
#endif
    }
    total = _mm256_add_epi32(total, _mm256_madd_epi16(narrow, _mm256_set1_epi16(1)));
    scales = _mm256_mul_ps(scales, _mm256_set1_ps(header->scale));
    return _mm256_fmadd_ps(_mm256_cvtepi32_ps(total), scales, sum);
}

INLINE void read_headers(const char *block, int group, Header *headers) {
    for (int token = 0; token < group; token++) {
        int32_t total = 0;
        for (int part = 0; part < 4; part++) {
            __m128i eight = _mm_loadl_epi64((const void *)(block + 2 * group + 8 * (part * group + token)));
            __m128i raised = _mm_xor_si128(eight, _mm_set1_epi8((char)0x80));
            total += _mm_cvtsi128_si32(_mm_sad_epu8(raised, _mm_setzero_si128())) - 8 * 128;
        }
        headers[token] = (Header){_cvtsh_ss(((const uint16_t *)block)[token]), -8 * total};
    }
}

// Each sum is made in one order, so a token's result doesn't depend on what is decoded beside it.
INLINE void tile(float *out, size_t stride, const Weights *weights, const char *in, int width,
                 int from, int to, int tokens, int rows, int group) {
    Header headers[BLOCKS * TOKENS];
    const size_t step = BLOCK_BYTES * group;
    for (int block = from; block < to; block++)
        for (int token = 0; token < tokens; token += group)
            read_headers(in + ((size_t)token / group * width + block) * step, group,
                         headers + (block - from) * tokens + token);
    for (int row = 0; row < rows; row += 8, weights += width) {
        __m256 sums[TOKENS];
        for (int token = 0; token < tokens; token++)
            sums[token] = from ? in_order(_mm256_loadu_ps(out + token * stride + row)) : (__m256){0};
        const Header *header = headers;
        for (int block = from; block < to; block++) {
            const char *ahead = (const char *)(weights + block + 12 + (block + 12 < to ? 0 : width - to + from));
            for (int line = 0; line < 3; line++) __builtin_prefetch(ahead + 64 * line);
            __m256i parts[8];
            __m256 scales = unpack(weights + block, parts);
            const char *values = in + block * step + 2 * group;
            for (int token = 0; token < tokens; token += group, values += width * step)
#pragma GCC unroll 4
                for (int at = 0; at < group; at++)
                    sums[token + at] = add_block(sums[token + at], parts, scales, values + 8 * at, group, header++);
        }
        for (int token = 0; token < tokens; token++)
            _mm256_storeu_ps(out + token * stride + row, in_order(sums[token]));
    }
}

INLINE void product(int length, float *out, size_t stride, const void *weights, const char *in,
                    int tokens, int rows, int group) {
    const int width = length / 32;
    for (int first = 0; first < tokens; first += TOKENS)
        for (int from = 0; from < width; from += BLOCKS)
            tile(out + first * stride, stride, weights, in + (size_t)first * width * BLOCK_BYTES, width,
                 from, from + BLOCKS < width ? from + BLOCKS : width,
                 first + TOKENS < tokens ? TOKENS : tokens - first, rows, group);
}

void thinkpause_gemm(int length, float *out, size_t stride, const void *weights, const void *in, int tokens, int rows) {
    product(length, out, stride, weights, in, tokens, rows, 4);
}

void thinkpause_gemv(int length, float *out, size_t stride, const void *weights, const void *in, int tokens, int rows) {
    product(length, out, stride, weights, in, 1, rows, 1);
}

// What llama.cpp calls. kernels.py points each at ours, or back at llama.cpp's own.
Product *chosen_gemm = thinkpause_gemm, *chosen_gemv = thinkpause_gemv;

void ggml_gemm_q4_0_8x8_q8_0(int length, float *out, size_t stride, const void *weights, const void *in, int tokens, int rows) {
    chosen_gemm(length, out, stride, weights, in, tokens, rows);
}

void ggml_gemv_q4_0_8x8_q8_0(int length, float *out, size_t stride, const void *weights, const void *in, int tokens, int rows) {
    chosen_gemv(length, out, stride, weights, in, tokens, rows);
}
