// Products in AVX2 or AVX-512, with a row of weights in each lane and the tokens rounded to Q8_0.
#include "product.h"

typedef struct {
    int32_t values[8], excess;
    float scale;
} Token;  // one block of it
typedef struct {
    Ints parts[8];
    Floats scales;
} Rows;  // one block, four values of a row in each part

// Vectors multiply unsigned by signed bytes, so each weight is raised by this much. What that adds
// is taken off once for each block.
INLINE int raised_by(int type) { return type == Q4_0 ? 8 : 128; }

INLINE void gather(Token *into, const Bytes *block, int type) {
    const __m256i values = _mm256_loadu_si256((const void *)block->values);
    const __v4di sums = _mm256_sad_epu8(values ^ _mm256_set1_epi8(-128), (__m256i){0});
    _mm256_storeu_si256((void *)into->values, values);
    into->scale = _cvtsh_ss(block->scale);
    into->excess = -raised_by(type) * (__builtin_reduce_add(sums) - 32 * 128);
}

#if LANES == 16
#define EVERY_OTHER(n) n, n + 2, n + 4, n + 6, n + 8, n + 10, n + 12, n + 14
#define PICK(a, b, odd) __builtin_shufflevector(a, b, EVERY_OTHER(odd), EVERY_OTHER(odd + 16))
INLINE Floats in_order(Floats rows) { return rows; }
INLINE Floats scales_of(const Nibbles *block, size_t apart) {
    return widened(_mm256_loadu2_m128i((const void *)block + apart, (const void *)block));
}
#else
// AVX2 shuffles cheaply only inside each half, so the rows come out as 0 1 4 5 2 3 6 7.
#define PICK(a, b, odd) (Ints) _mm256_shuffle_ps((Floats)a, (Floats)b, odd ? 0xDD : 0x88)
INLINE Floats in_order(Floats rows) { return rows.s01452367; }
INLINE Floats scales_of(const Nibbles *block, size_t apart) {
    return widened((*(const Halves *)block).s01452367);
}
#endif

INLINE Rows unpack_nibbles(const Nibbles *block, size_t row_bytes) {
    const size_t apart = LANES == 16 ? 8 * row_bytes : 32;
    Rows rows = {.scales = scales_of(block, apart)};
    UNROLLED for (int part = 0; part < 4; part++) {
        const uint8_t *half = block->nibbles + part / 2 * 64;
        const Ints a = *(const Ints *)half, b = *(const Ints *)(half + apart);
        const Ints raised = (part % 2 ? PICK(a, b, 1) : PICK(a, b, 0)) ^ (int)0x88888888;
        rows.parts[part] = raised & 0x0F0F0F0F;
        rows.parts[part + 4] = raised >> 4 & 0x0F0F0F0F;
    }
    return rows;
}

INLINE Rows unpack(const char *block, size_t row_bytes, int type) {
    if (type == Q4_0) return unpack_nibbles((const Nibbles *)block, row_bytes);
    Rows rows;
#if LANES == 16
    const Ints starts =
        (Ints){0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15} * (int)row_bytes;
    rows.scales = widened(_mm512_cvtepi32_epi16(_mm512_i32gather_epi32(starts, block, 1)));
    UNROLLED for (int half = 0; half < 2; half++) {
        __m512i fours[4], pairs[4];
        UNROLLED for (int row = 0; row < 16; row++) {
            const __m128i values =
                _mm_loadu_si128((const void *)(block + row * row_bytes + 2 + 16 * half));
            fours[row % 4] =
                row < 4 ? _mm512_broadcast_i32x4(values)
                        : _mm512_mask_broadcast_i32x4(fours[row % 4], 15 << row / 4 * 4, values);
        }
        UNROLLED for (int n = 0; n < 4; n += 2) {
            pairs[n / 2] = _mm512_unpacklo_epi32(fours[n], fours[n + 1]);
            pairs[n / 2 + 2] = _mm512_unpackhi_epi32(fours[n], fours[n + 1]);
        }
        const int raise = 0x80808080;
        UNROLLED for (int n = 0; n < 4; n += 2) {
            rows.parts[4 * half + n] = (Ints)_mm512_unpacklo_epi64(pairs[n], pairs[n + 1]) ^ raise;
            rows.parts[4 * half + n + 1] =
                (Ints)_mm512_unpackhi_epi64(pairs[n], pairs[n + 1]) ^ raise;
        }
    }
#endif
    return rows;
}

INLINE Ints products(const Rows *rows, const int32_t values[8], Ints total) {
#if defined(__AVXVNNI__) || defined(__AVX512VNNI__)
    UNROLLED for (int at = 0; at < 8; at++)
        total = WIDE(dpbusd_epi32)(total, rows->parts[at], (Ints)values[at]);
    return total;
#else
    __m256i narrow = {0};  // nibbles are so small that a whole block's products fit in 16 bits
    UNROLLED for (int at = 0; at < 8; at++)
        narrow = _mm256_add_epi16(narrow, _mm256_maddubs_epi16(rows->parts[at], (Ints)values[at]));
    return total + (Ints)_mm256_madd_epi16(narrow, _mm256_set1_epi16(1));
#endif
}

INLINE void multiply_rows(const Piece *piece, int row, const Token *token, int type) {
    const char *weights = weights_at(piece, row, type);
    const size_t row_bytes = piece->result->operands[0]->stride[1];
    const int blocks = piece->blocks, tokens = piece->tokens;
    _Alignas(64) Floats sums[VECTOR_TOKENS];
    for (int n = 0; n < tokens; n++)
        sums[n] = piece->first_block ? in_order(*(Floats *)result_at(piece, n, row)) : 0;
    for (int at = 0; at < blocks; at++) {
        fetch(weights, row_bytes, at, blocks, type);
        const Rows rows = unpack(weights + at * block_bytes(type), row_bytes, type);
#pragma clang loop unroll_count(4)
        for (int n = 0; n < tokens; n++, token++)
            sums[n] +=
                __builtin_convertvector(products(&rows, token->values, token->excess), Floats) *
                (rows.scales * token->scale);
    }
    for (int n = 0; n < tokens; n++) *(Floats *)result_at(piece, n, row) = in_order(sums[n]);
}

void with_vectors(const Piece *piece, const Bytes *rounded, Room *room) {
    const int type = piece->result->operands[0]->type,
              width = piece->result->operands[0]->size[0] / 32;
    Token *tokens = (Token *)room;
    rounded += (size_t)piece->first_token * width + piece->first_block;
    for (int n = 0; n < piece->tokens && !piece->same_tokens; n++)
        for (int at = 0; at < piece->blocks; at++)
            gather(tokens + at * piece->tokens + n, rounded + n * width + at, type);
    for (int row = piece->first_row; row < piece->last_row; row += LANES)
        if (type == Q4_0)
            multiply_rows(piece, row, tokens, Q4_0);
        else if (LANES == 16)
            multiply_rows(piece, row, tokens, Q8_0);
}
