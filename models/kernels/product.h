// What the two ways of multiplying share. A block is 32 values with one scale.
#include "ggml.h"

typedef struct {
    uint16_t scale;
    int8_t values[32];
} Bytes;  // block_q8_0
// block_q4_0x8: eight rows, which take turns every 8 bytes
typedef struct {
    uint16_t scales[8];
    uint8_t nibbles[128];
} Nibbles;

#ifdef __AMX_BF16__
#define HAS_TILES 1
#else
#define HAS_TILES 0
#endif
#define AHEAD 12   // blocks that are fetched early
#define BLOCKS 64  // blocks of a row at a time, so that the tokens stay in the cache

typedef struct {  // some rows of weights, over `blocks` blocks, times some tokens
    const Tensor *result;
    int first_row, last_row, first_block, blocks, first_token, tokens;
    bool same_tokens;  // as this thread's last piece, so they are still in its `room`
} Piece;

enum { VECTOR_TOKENS = 32, TILE_TOKENS = 64 };  // at most, in a piece

typedef struct {
    _Alignas(64) uint16_t values[TILE_TOKENS * BLOCKS * 32];
} Room;

void with_vectors(const Piece *piece, const Bytes *rounded, Room *room);
void with_tiles(const Piece *piece, Room *room);

INLINE size_t block_bytes(int type) { return type == Q4_0 ? sizeof(Nibbles) : sizeof(Bytes); }

INLINE const char *weights_at(const Piece *piece, int row, int type) {
    const Tensor *weights = piece->result->operands[0];
    return weights->data + row * weights->stride[1] + piece->first_block * block_bytes(type);
}

INLINE float *result_at(const Piece *piece, int token, int row) {
    return (float *)(piece->result->data +
                     (piece->first_token + token) * piece->result->stride[1]) +
           row;
}

// Asks for weights that follow block `at` of the LANES rows at `weights`. The next rows come last.
INLINE void fetch(const char *weights, size_t row_bytes, int at, int blocks, int type) {
    if (type == Q4_0) {
        const char *ahead = weights + (at + AHEAD) * sizeof(Nibbles);
        if (at + AHEAD >= blocks) ahead += LANES * row_bytes - blocks * sizeof(Nibbles);
        UNROLLED for (int row = 0; row < LANES; row += 8) UNROLLED
            for (int line = 0; line < 3; line++)
                __builtin_prefetch(ahead + row * row_bytes + 64 * line);
    } else {
        const char *ahead = weights + (LANES + at % 4 * 4) * row_bytes + at / 4 * 4 * sizeof(Bytes);
        UNROLLED for (int row = 0; row < 4; row++) UNROLLED
            for (int line = 0; line < 3; line++)
                __builtin_prefetch(ahead + row * row_bytes + 64 * line, 0, 2);
    }
}
