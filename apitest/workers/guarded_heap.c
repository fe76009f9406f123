/* Preloaded into CPU workers, so that a kernel which leaves its tensor fails in the same way every time.
 *
 * Paddle gets each CPU tensor from posix_memalign, aligned to 4096 bytes. Those requests get this layout:
 *
 *     guard | tensor, slack up to the end of the page | guard
 *
 * Touching a guard is a SIGSEGV. The slack holds a pattern, which is checked at each `free` and `apitest_check`.
 * Every other request goes to the usual allocator. */

#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define TENSOR_ALIGNMENT 4096
#define GUARD ((size_t)1 << 16)
/* Small blocks keep their guards when freed. Large ones go back to the heap, for numpy and torch to reuse. */
#define LARGEST_SMALL ((size_t)1 << 18)
#define MOST_SPARE 512
/* A block takes up to four of the 65,530 mappings that Linux allows. Further tensors go unguarded. */
#define MOST_LIVE 4096

typedef struct {
    unsigned char *start;
    size_t size, capacity;
    unsigned char pattern;
    unsigned long case_number;
} Block;

static Block live[MOST_LIVE], spare[MOST_SPARE];
static int live_count, spare_count;
static unsigned long case_number, made_in_case;
static int fill = -1; /* Nothing is guarded until this is set. */
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static int (*next_posix_memalign)(void **, size_t, size_t);
static void *(*next_realloc)(void *, size_t);
static void (*next_free)(void *);

static void lock(void) { pthread_mutex_lock(&mutex); }
static void unlock(void) { pthread_mutex_unlock(&mutex); }

/* Other libraries' constructors may allocate before this one runs. */
__attribute__((constructor)) static void find_next(void) {
    static int started;
    if (started) return;
    started = 1;
    next_free = dlsym(RTLD_NEXT, "free");
    next_realloc = dlsym(RTLD_NEXT, "realloc");
    next_posix_memalign = dlsym(RTLD_NEXT, "posix_memalign");
    pthread_atfork(lock, unlock, unlock);
}

/* Call this with the lock held. */
static void check_slack(const Block *block) {
    const unsigned char *slack = block->start + block->size;
    size_t length = block->capacity - block->size, at = 0;
    if (!length || (slack[0] == block->pattern && !memcmp(slack, slack + 1, length - 1))) return;
    while (slack[at] == block->pattern) at++;
    size_t size = block->size;
    unlock(); /* Printing and the signal's handlers may allocate. */
    dprintf(2, "Heap check: a tensor of %zu bytes was overrun, at byte %zu.\n", size, size + at);
    abort();
}

static unsigned char *small_block(size_t capacity) {
    for (int at = spare_count - 1; at >= 0; at--) {
        if (spare[at].capacity == capacity) {
            unsigned char *start = spare[at].start;
            spare[at] = spare[--spare_count];
            return start;
        }
    }
    unsigned char *base = mmap(NULL, capacity + 2 * GUARD, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (base == MAP_FAILED) return NULL;
    if (mprotect(base + GUARD, capacity, PROT_READ | PROT_WRITE) == 0) return base + GUARD;
    munmap(base, capacity + 2 * GUARD);
    return NULL;
}

static void protect_guards(unsigned char *start, size_t capacity, int access) {
    mprotect(start - GUARD, GUARD, access);
    mprotect(start + capacity, GUARD, access);
}

static unsigned char *large_block(size_t capacity) {
    void *base;
    if (next_posix_memalign(&base, getpagesize(), capacity + 2 * GUARD)) return NULL;
    unsigned char *start = (unsigned char *)base + GUARD;
    protect_guards(start, capacity, PROT_NONE);
    return start;
}

static void release(Block block) {
    if (block.capacity > LARGEST_SMALL) {
        protect_guards(block.start, block.capacity, PROT_READ | PROT_WRITE);
        next_free(block.start - GUARD);
    } else if (spare_count < MOST_SPARE) {
        memset(block.start, fill, block.size); /* A read through a stale pointer then shows. */
        spare[spare_count++] = block;
    } else {
        munmap(block.start - GUARD, block.capacity + 2 * GUARD);
    }
}

static int may_be_guarded(const void *pointer) {
    return pointer && (uintptr_t)pointer % TENSOR_ALIGNMENT == 0;
}

static Block *live_block(const void *pointer) {
    for (int at = live_count - 1; at >= 0; at--) {
        if (live[at].start == pointer) return &live[at];
    }
    return NULL;
}

int posix_memalign(void **result, size_t alignment, size_t size) {
    find_next();
    if (fill < 0 || alignment != TENSOR_ALIGNMENT || size > SIZE_MAX / 2) {
        return next_posix_memalign(result, alignment, size);
    }
    size_t page = getpagesize(), capacity = size ? (size + page - 1) / page * page : page;
    unsigned char *start = NULL;
    lock();
    if (live_count < MOST_LIVE) {
        start = capacity > LARGEST_SMALL ? large_block(capacity) : small_block(capacity);
    }
    if (start) {
        /* A modest number in every float type, so that adding to it changes it. Tensors have different
         * patterns, so that copying one element too many shows. */
        unsigned char pattern = 0x37 + made_in_case++ % 11;
        memset(start + size, pattern, capacity - size);
        live[live_count++] = (Block){start, size, capacity, pattern, case_number};
    }
    unlock();
    if (!start && next_posix_memalign((void **)&start, alignment, size)) return ENOMEM;
    *result = memset(start, fill, size);
    return 0;
}

void free(void *pointer) {
    find_next();
    if (may_be_guarded(pointer)) {
        lock();
        Block *found = live_block(pointer);
        if (found) {
            check_slack(found);
            release(*found);
            *found = live[--live_count];
        }
        unlock();
        if (found) return;
    }
    if (next_free) next_free(pointer); /* It is unknown only inside dlsym. */
}

void *realloc(void *pointer, size_t size) {
    find_next();
    if (!may_be_guarded(pointer)) return next_realloc(pointer, size);
    lock();
    Block *found = live_block(pointer);
    size_t kept = found && found->size < size ? found->size : size;
    unlock();
    if (!found) return next_realloc(pointer, size);
    void *moved = malloc(size);
    if (moved) {
        memcpy(moved, pointer, kept);
        free(pointer);
    }
    return moved;
}

/* The byte that new tensors hold. */
void apitest_fill(int byte) { fill = byte; }

void apitest_begin_case(void) {
    case_number++;
    made_in_case = 0;
}

/* Aborts if a tensor of this case that is still alive was overrun. */
void apitest_check(void) {
    lock();
    for (int at = 0; at < live_count; at++) {
        if (live[at].case_number == case_number) check_slack(&live[at]);
    }
    unlock();
}
