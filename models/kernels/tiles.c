// Products in AMX, which multiplies 16 rows by 16 tokens over one block in a single instruction.
//
// Both are rounded to bfloat16, so that the sums can stay in a tile. In bytes, they would have to
// leave it to be scaled after every block, which takes three times as long.
#include "product.h"
#ifdef __AMX_BF16__

typedef struct {
    _Alignas(64) Ints rows[16];
} Tile;
typedef int64_t __attribute__((aligned(1), may_alias)) Eight;
typedef int16_t Words __attribute__((ext_vector_type(32)));

static const struct {
    uint8_t palette, unused[15];
    uint16_t bytes[16];
    uint8_t rows[16];
} SHAPES = {1, {0}, {64, 64, 64, 64, 64, 64, 64, 64}, {16, 16, 16, 16, 16, 16, 16, 16}};
static const Ints LANE = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};

#define FOUR(n) n, n, n, n
#define EVEN(n) n, n + 2, n + 4, n + 6
// Looking up nibbles leaves a block's values in this order, so the tokens are put in it too.
static const Words ORDER = {EVEN(0), EVEN(16), EVEN(1), EVEN(17),
                            EVEN(8), EVEN(24), EVEN(9), EVEN(25)};

INLINE void unpack_nibbles(Tile *into, const char *weights, size_t row_bytes) {
    const Floats values = {0, 1, 2, 3, 4, 5, 6, 7, -8, -7, -6, -5, -4, -3, -2, -1};
    const Words turns = {FOUR(15), FOUR(3), FOUR(7), FOUR(11),
                         FOUR(15), FOUR(3), FOUR(7), FOUR(11)};
    volatile float scales[16];  // a broadcast from memory is free, and one from a register is not
    *(volatile Floats *)scales = widened(
        _mm256_loadu2_m128i((const void *)(weights + 8 * row_bytes), (const void *)weights));
    UNROLLED for (int row = 0; row < 16; row++) {
        const uint8_t *nibbles =
            ((const Nibbles *)(weights + row / 8 * 8 * row_bytes))->nibbles + row % 8 * 8;
        const __m512i first = _mm512_set1_epi64(*(const Eight *)nibbles);
        const __m512i all = _mm512_mask_set1_epi64(first, 0xF0, *(const Eight *)(nibbles + 64));
        // Nibble n is turned into 2n + 1, the place of the upper half of float n, which is rounded.
        const Words places = (Words)_mm512_shrdv_epi16(all, all, turns) | (int16_t)1;
        into->rows[row] = _mm512_permutexvar_epi16(places, (Ints)(values * scales[row]) + 0x8000);
    }
}

INLINE void unpack_bytes(Tile *into, const char *weights, size_t row_bytes) {
    volatile float scales[16];
    *(volatile Floats *)scales =
        widened(_mm512_cvtepi32_epi16(_mm512_i32gather_epi32(LANE * (int)row_bytes, weights, 1)));
    UNROLLED for (int row = 0; row < 16; row++) {
        const __m128i_u *values =
            (const void *)((const Bytes *)(weights + row * row_bytes))->values;
        const float scale = scales[row];
        into->rows[row] = (Ints)_mm512_cvtne2ps_pbh(
            (Floats)_mm512_cvtepi32_ps(_mm512_cvtepi8_epi32(values[1])) * scale,
            (Floats)_mm512_cvtepi32_ps(_mm512_cvtepi8_epi32(values[0])) * scale);
    }
}

// Tiles 0 to 3 hold the sums for 16 tokens each, 4 holds weights, and 5 to 7 tokens.
#define ADD(group, tile)                                            \
    if (group < groups) {                                           \
        _tile_stream_loadd(tile, tokens + at * groups + group, 64); \
        _tile_dpbf16ps(group, 4, tile);                             \
    }
#define LAG 2  // blocks. A tile that is loaded straight after it was written has to wait.

INLINE void multiply_rows(const Piece *piece, int row, const Tile *tokens, int groups, int type) {
    const char *weights = weights_at(piece, row, type);
    const size_t row_bytes = piece->result->operands[0]->stride[1];
    const int blocks = piece->blocks;
    Tile unpacked[4], sums[4];
    _tile_zero(0), _tile_zero(1), _tile_zero(2), _tile_zero(3);
    for (int at = -LAG; at < blocks; at++) {
        if (at >= 0) {
            _tile_loadd(4, unpacked + at % 4, 64);
            ADD(0, 5) ADD(1, 6) ADD(2, 7) ADD(3, 5)
        }
        const unsigned next = at + LAG;
        if (next >= blocks) continue;
        fetch(weights, row_bytes, next, blocks, type);
        (type == Q4_0 ? unpack_nibbles : unpack_bytes)(
            unpacked + next % 4, weights + next * block_bytes(type), row_bytes);
    }
    _tile_stored(0, sums, 64), _tile_stored(1, sums + 1, 64);
    _tile_stored(2, sums + 2, 64), _tile_stored(3, sums + 3, 64);
    for (int n = 0; n < piece->tokens; n++) {
        Floats *out = (Floats *)result_at(piece, n, row);
        const Floats column = _mm512_i32gather_ps(LANE * 16 + n % 16, sums + n / 16, 4);
        *out = piece->first_block ? *out + column : column;
    }
}

void with_tiles(const Piece *piece, Room *room) {
    const Tensor *given = piece->result->operands[1];
    const int type = piece->result->operands[0]->type, groups = (piece->tokens + 15) / 16;
    Tile *tokens = (Tile *)room;  // a token is a column, with two values in each row
    for (int at = 0; at < piece->blocks && !piece->same_tokens; at++)
        for (int n = 0; n < piece->tokens; n++) {
            const Floats *values =
                (const Floats *)(given->data + (piece->first_token + n) * given->stride[1]) +
                2 * (piece->first_block + at);
            const __m512i rounded = (__m512i)_mm512_cvtne2ps_pbh(values[1], values[0]);
            _mm512_i32scatter_epi32(
                tokens + at * groups + n / 16, LANE * 16 + n % 16,
                type == Q4_0 ? _mm512_permutexvar_epi16(ORDER, rounded) : rounded, 4);
        }
    _tile_loadconfig(&SHAPES);
    for (int row = piece->first_row; row < piece->last_row; row += 16)
        if (type == Q4_0)
            multiply_rows(piece, row, tokens, groups, Q4_0);
        else
            multiply_rows(piece, row, tokens, groups, Q8_0);
    _tile_release();
}
#endif
