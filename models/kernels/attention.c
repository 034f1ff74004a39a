// Attention, for models whose query heads share keys and values.
//
// llama.cpp reads a key once for each head, and looks at every other request's cells on the way.
// This lists a token's own cells first, and reads each once for four heads.
#include "ggml.h"

#define HEADS 4
#define CELLS 128               // cells at a time
#define LONGEST 256             // values in a head
#define SLICE (LANES / 4)       // vectors of each head that the registers hold
#define HIDDEN (int16_t)0xFC00  // minus infinity, in the mask
#define EARLY 8                 // cells that are fetched ahead

typedef float Four __attribute__((ext_vector_type(HEADS)));

typedef struct {  // four heads of one token, part of the way through its cells
    _Alignas(64) Floats queries[HEADS][LONGEST / LANES], sums[HEADS][LONGEST / LANES];
    Four highest, total;
    const char *keys, *values;
    size_t key_bytes, value_bytes;
    const int16_t *mask;
} Heads;

// For x <= 0. The series leaves an error of about one in a million.
INLINE Floats exponential(Floats x) {
    x = WIDE(max_ps)(x, (Floats)-87);
    const Floats twos = __builtin_elementwise_roundeven(x * 1.44269504f),
                 rest = x - twos * 0.693147181f;
    Floats series = 1;
    UNROLLED for (int n = 6; n; n--)
        series = 1 + series * rest * (1.0f / n);
    return series * (Floats)((__builtin_convertvector(twos, Ints) + 127) << 23);
}

INLINE Four added_up(const Floats sums[HEADS]) {
    __m256 eights[HEADS];
#if LANES == 16
    UNROLLED for (int head = 0; head < HEADS; head++)
        eights[head] = sums[head].lo + sums[head].hi;
#else
    UNROLLED for (int head = 0; head < HEADS; head++)
        eights[head] = sums[head];
#endif
    const __m256 two =
        _mm256_hadd_ps(_mm256_hadd_ps(eights[0], eights[1]), _mm256_hadd_ps(eights[2], eights[3]));
    return _mm256_castps256_ps128(two) + _mm256_extractf128_ps(two, 1);
}

INLINE void fetch(const char *row, int length) {
    for (int line = 0; line < 2 * length; line += 64) __builtin_prefetch(row + line, 0, 2);
}

// `cells` has EARLY more entries than `count`, to fetch.
INLINE void take_in(Heads *heads, const int *cells, int count, int length) {
    _Alignas(64) Four scores[CELLS + LANES];
    Four highest = heads->highest;
    for (int n = 0; n < count; n++) {
        fetch(heads->keys + cells[n + EARLY] * heads->key_bytes, length);
        fetch(heads->values + cells[n] * heads->value_bytes, length);
        const Halves *key = (const Halves *)(heads->keys + cells[n] * heads->key_bytes);
        Floats sums[HEADS] = {0};
        for (int at = 0; at < length / LANES; at++) UNROLLED
            for (int head = 0; head < HEADS; head++)
                sums[head] += widened(key[at]) * heads->queries[head][at];
        scores[n] = added_up(sums) + _cvtsh_ss(heads->mask[cells[n]]);
        highest = _mm_max_ps(highest, scores[n]);
    }
    // The last score is what the earlier cells now count for.
    scores[count] = heads->highest;
    for (int n = 0; n < count + LANES / HEADS; n++)
        scores[n] = n <= count ? scores[n] - highest : 0;
    for (int n = 0; n <= count; n += LANES / HEADS)
        *(Floats *)(scores + n) = exponential(*(Floats *)(scores + n));
    heads->highest = highest, heads->total *= scores[count];
    for (int n = 0; n < count; n++) heads->total += scores[n];
    for (int from = 0; from < length / LANES; from += SLICE) {
        Floats sums[HEADS][SLICE];
        UNROLLED for (int head = 0; head < HEADS; head++) UNROLLED
            for (int at = 0; at < SLICE; at++)
                sums[head][at] = heads->sums[head][from + at] * scores[count][head];
        for (int n = 0; n < count; n++) {
            const Halves *value =
                (const Halves *)(heads->values + cells[n] * heads->value_bytes) + from;
            UNROLLED for (int head = 0; head < HEADS; head++) UNROLLED
                for (int at = 0; at < SLICE; at++)
                    sums[head][at] += widened(value[at]) * ((float *)(scores + n))[head];
        }
        UNROLLED for (int head = 0; head < HEADS; head++) UNROLLED
            for (int at = 0; at < SLICE; at++) heads->sums[head][from + at] = sums[head][at];
    }
}

INLINE void take_all_in(Heads *heads, int columns, int length) {
    int cells[CELLS + 2 * EARLY + 16], count = 0;
    for (int from = 0; from < columns; from += 16) {
        const __m256i mask = _mm256_loadu_si256((const void *)(heads->mask + from));
        uint32_t seen = ~_mm256_movemask_epi8(_mm256_cmpeq_epi16(mask, _mm256_set1_epi16(HIDDEN)));
        for (seen &= 0x55555555; seen; seen &= seen - 1)
            cells[count++] = from + __builtin_ctz(seen) / 2;
        if (count >= CELLS + EARLY) {
            take_in(heads, cells, CELLS, length);
            count -= CELLS;
            for (int n = 0; n < count; n++) cells[n] = cells[CELLS + n];
        }
    }
    for (int n = 0; n < EARLY; n++) cells[count + n] = 0;
    for (int from = 0; from < count; from += CELLS)
        take_in(heads, cells + from, MIN(CELLS, count - from), length);
}

bool attend(const Thread *thread, Tensor *result) {
    const Tensor *query = result->operands[0], *key = result->operands[1],
                 *value = result->operands[2], *mask = result->operands[3];
    const int length = query->size[0], tokens = query->size[1],
              sharing = query->size[2] / key->size[2];
    const int fours = (sharing + HEADS - 1) / HEADS, groups = fours * key->size[2],
              jobs = tokens * groups * query->size[3];
    // Options 1 and 2 are ALiBi and a cap on scores. Further operands are sinks and lists of cells.
    bool plain = !result->options[1] && !result->options[2];
    for (int n = 4; n < 10; n++) plain &= !result->operands[n];
    if (!plain || sharing < 2 || jobs < thread->count || query->type != F32 || key->type != F16 ||
        value->type != F16 || length % 64 || length > LONGEST || value->size[0] != length ||
        value->size[2] != key->size[2] || !mask || mask->type != F16 || mask->size[2] != 1 ||
        key->size[1] % 16 || key->size[3] != query->size[3])
        return false;
    for (int job = first_job(thread); job < jobs; job = next_job(thread)) {
        const int token = job % tokens, group = job / tokens % groups,
                  stream = job / tokens / groups, shared = group / fours;
        const int first = shared * sharing + group % fours * HEADS,
                  count = MIN(HEADS, (shared + 1) * sharing - first);
        Heads heads;
        heads.highest = -__builtin_inff(), heads.total = 0;
        heads.keys = key->data + shared * key->stride[2] + stream * key->stride[3],
        heads.key_bytes = key->stride[1];
        heads.values = value->data + shared * value->stride[2] + stream * value->stride[3],
        heads.value_bytes = value->stride[1];
        heads.mask = (const int16_t *)(mask->data + token * mask->stride[1] +
                                       stream % mask->size[3] * mask->stride[3]);
        for (int head = 0; head < HEADS; head++) {
            const char *row = query->data + token * query->stride[1] +
                              (first + head % count) * query->stride[2] + stream * query->stride[3];
            for (int at = 0; at < length / LANES; at++)
                heads.queries[head][at] = ((const Floats *)row)[at] * result->options[0],
                heads.sums[head][at] = 0;
        }
        if (length == 128)
            take_all_in(&heads, key->size[1], 128);  // the usual length, unrolled
        else
            take_all_in(&heads, key->size[1], length);
        for (int head = 0; head < count; head++) {
            char *row = result->data + (first + head) * result->stride[1] +
                        token * result->stride[2] + stream * result->stride[3];
            for (int at = 0; at < length / LANES; at++)
                ((Floats *)row)[at] =
                    heads.sums[head][at] * (heads.total[head] ? 1 / heads.total[head] : 0);
        }
    }
    return true;
}
