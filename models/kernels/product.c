// Shares a product of Q4_0 or Q8_0 weights and tokens among the threads.
#include "product.h"

#define FEWEST_FOR_TILES 9  // tokens

void *nibbles_layout;  // how llama.cpp marks Q4_0 weights that it has laid out as Nibbles
int may_use_tiles;     // Linux has to allow them

bool multiply(const Thread *thread, Tensor *result) {
    const Tensor *weights = result->operands[0], *tokens = result->operands[1];
    const int width = tokens->size[0] / 32, count = tokens->size[1];
    const int panels = weights->size[1] / LANES;
    const bool nibbles =
        weights->type == Q4_0 && weights->layout && weights->layout == nibbles_layout;
    const bool bytes = weights->type == Q8_0 && !weights->layout && LANES == 16;
    if (!(nibbles || bytes) || weights->size[1] % LANES || tokens->type != F32 ||
        tokens->stride[0] != 4 || tokens->size[2] * tokens->size[3] != 1 ||
        sizeof(Bytes) * width * count > thread->shared_bytes)
        return false;
    const bool tiles = HAS_TILES && may_use_tiles && count >= FEWEST_FOR_TILES;
    Bytes *rounded = (Bytes *)thread->shared;
    for (int n = thread->number; n < count && !tiles; n += thread->count)
        quantize_row_q8_0(tokens->data + n * tokens->stride[1], rounded + (size_t)n * width,
                          tokens->size[0]);
    // Small shares balance the threads, but each has to prepare its tokens again.
    const int most = tiles ? TILE_TOKENS : VECTOR_TOKENS, passes = (count + most - 1) / most;
    const int shares = thread->count == 1 ? 1 : thread->count * (passes == 1 && !tiles ? 4 : 1);
    Room room;
    for (int job = first_job(thread), held = -1; job < passes * shares; job = next_job(thread)) {
        Piece piece = {result, panels * (job % shares) / shares * LANES,
                       panels * (job % shares + 1) / shares * LANES};
        piece.first_token = job / shares * most;
        piece.tokens = MIN(most, count - piece.first_token);
        for (; piece.first_block < width; piece.first_block += BLOCKS) {
            piece.blocks = MIN(BLOCKS, width - piece.first_block);
            piece.same_tokens = held == piece.first_token * width + piece.first_block;
            held = piece.first_token * width + piece.first_block;
            if (tiles)
                with_tiles(&piece, &room);
            else
                with_vectors(&piece, rounded, &room);
        }
    }
    return true;
}
