#include "inject/origins.h"

#include "inject/channel.h"
#include "inject/image.h"

#include <pthread.h>
#include <search.h>
#include <stdlib.h>

// Its number is never used again.
struct loaded {
    uint32_t number;
    unsigned references;
    bool is_unloaded;
    bool is_sent;
    struct image image;
};

struct origin {
    const void *handle; // first: it is the key
    struct loaded *loaded;
    char *name;
    CUkernel kernel; // of a function
};

// Neither the driver nor CUPTI is called under this lock.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *origins;
static uint32_t image_count;

static int compare_origins(const void *left, const void *right)
{
    uintptr_t first = (uintptr_t)((const struct origin *)left)->handle;
    uintptr_t second = (uintptr_t)((const struct origin *)right)->handle;
    return (first > second) - (first < second);
}

// NULL for a handle that is unknown, or left over from code that is gone.
static struct origin *find(const void *handle)
{
    struct origin **found = tfind(&(struct origin){.handle = handle}, &origins, compare_origins);
    return found && !(*found)->loaded->is_unloaded ? *found : NULL;
}

static void release(struct loaded *loaded)
{
    if (--loaded->references)
        return;
    image_free(&loaded->image);
    free(loaded);
}

static void keep(struct origin origin, const char *name)
{
    origin.loaded->references++;
    struct origin *fresh = malloc(sizeof *fresh);
    if (fresh)
        *fresh = (struct origin){.handle = origin.handle};
    struct origin **place = fresh ? tsearch(fresh, &origins, compare_origins) : NULL;
    if (!place || *place != fresh)
        free(fresh);
    if (!place) {
        release(origin.loaded);
        return;
    }
    struct origin old = **place;
    bool is_same = old.loaded == origin.loaded && old.name;
    origin.name = is_same ? old.name : name && !cuda.cuFuncGetName ? strdup(name) : NULL;
    **place = origin;
    if (!is_same)
        free(old.name);
    if (old.loaded)
        release(old.loaded);
}

static void note_loaded(const void *owner, struct image image)
{
    struct loaded *loaded = malloc(sizeof *loaded);
    if (!loaded) {
        image_free(&image);
        return;
    }
    pthread_mutex_lock(&lock);
    *loaded = (struct loaded){.number = ++image_count, .image = image};
    keep((struct origin){.handle = owner, .loaded = loaded}, NULL);
    pthread_mutex_unlock(&lock);
}

// Tile kernels come in small images, and their code is wanted whatever the options.
static size_t most_copied_bytes(void)
{
    return channel_options()->keeps_code ? 1 << 30 : 1 << 20;
}

void origins_note_image(const void *owner, const void *image)
{
    note_loaded(owner, image_keep(image, most_copied_bytes()));
}

void origins_note_file(const void *owner, const char *path)
{
    note_loaded(owner, image_read(path, most_copied_bytes()));
}

void origins_note_unloading(const void *owner)
{
    pthread_mutex_lock(&lock);
    struct origin *origin = find(owner);
    if (origin) {
        origin->loaded->is_unloaded = true;
        image_free(&origin->loaded->image);
    }
    pthread_mutex_unlock(&lock);
}

void origins_note_part(const void *part, const void *whole, const char *name)
{
    pthread_mutex_lock(&lock);
    const struct origin *origin = find(whole);
    if (origin)
        keep((struct origin){.handle = part, .loaded = origin->loaded}, name);
    pthread_mutex_unlock(&lock);
}

void origins_note_kernel_function(CUfunction function, CUkernel kernel)
{
    pthread_mutex_lock(&lock);
    // Libraries ask again before every launch.
    const struct origin *known = find(function);
    const struct origin *origin = known && known->kernel == kernel ? NULL : find(kernel);
    if (origin)
        keep((struct origin){.handle = function, .loaded = origin->loaded, .kernel = kernel},
             origin->name);
    pthread_mutex_unlock(&lock);
}

const char *origins_name(CUfunction function, CUkernel kernel)
{
    pthread_mutex_lock(&lock);
    const struct origin *origin = find(kernel) ? find(kernel) : find(function);
    const char *name = origin ? origin->name : NULL;
    pthread_mutex_unlock(&lock);
    return name;
}

CUkernel origins_library_kernel(CUfunction function)
{
    pthread_mutex_lock(&lock);
    const struct origin *origin = find(function);
    CUkernel kernel = origin ? origin->kernel : NULL;
    pthread_mutex_unlock(&lock);
    return kernel;
}

bool origins_is_loaded(CUfunction function, CUkernel kernel, uint32_t image)
{
    pthread_mutex_lock(&lock);
    const struct origin *origin = find(kernel) ? find(kernel) : find(function);
    bool is_loaded = origin && origin->loaded->number == image;
    pthread_mutex_unlock(&lock);
    return is_loaded;
}

// Takes the lock. What the driver says of a kernel comes before what we noted.
static struct loaded *lock_loaded(CUfunction function, CUkernel kernel)
{
    CUlibrary library = NULL;
    CUmodule module = NULL;
    if (kernel && cuda.cuKernelGetLibrary)
        cuda.cuKernelGetLibrary(&library, kernel);
    cuda.cuFuncGetModule(&module, function);
    const void *handles[] = {library, kernel, module, function};
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < LENGTH_OF(handles); i++) {
        const struct origin *origin = find(handles[i]);
        if (origin)
            return origin->loaded;
    }
    return NULL;
}

uint32_t origins_image_number(CUfunction function, CUkernel kernel)
{
    const struct loaded *loaded = lock_loaded(function, kernel);
    uint32_t number = loaded ? loaded->number : 0;
    pthread_mutex_unlock(&lock);
    return number;
}

static void send_image(const struct image *image)
{
    size_t total_bytes = image_is_readable(image) ? image->size_bytes : 0;
    for (size_t sent = 0; sent < total_bytes; sent += MAX_EVENT_TEXT_BYTES - 1) {
        size_t left = total_bytes - sent;
        channel_send((struct event){
            .kind = EVENT_CODE,
            .body = "",
            .text = image->bytes + sent,
            .text_bytes = left < MAX_EVENT_TEXT_BYTES ? left : MAX_EVENT_TEXT_BYTES - 1});
    }
}

void origins_send_code(uint32_t number, CUfunction function, CUkernel kernel)
{
    struct loaded *loaded = lock_loaded(function, kernel);
    if (loaded && !loaded->is_sent) {
        send_image(&loaded->image);
        image_free(&loaded->image);
        loaded->is_sent = true;
    }
    struct kernel_code_event event = {.kernel = number, .image = loaded ? loaded->number : 0};
    channel_send(EVENT(EVENT_KERNEL_CODE, event, NULL));
    pthread_mutex_unlock(&lock);
}
