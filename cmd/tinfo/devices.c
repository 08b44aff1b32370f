#include "cmd/tinfo/devices.h"

#include <jansson.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/json.h"
#include "base/size.h"
#include "base/text.h"
#include "device/select/profile.h"

enum {
    LABEL_WIDTH = 10,
    LINE_WIDTH = 80
};

static const char *const kind_names[] = {"host", "discrete", "integrated", "software"};

/* By their bits. */
static const char *const feature_names[] = {"f64", "i64", "tensor-cores", "blas"};

struct description {
    const struct device_entry *entry;
    struct device_facts facts;
    struct rates rates; /* of the whole device */
};

static uint64_t system_value(int name)
{
    long value = sysconf(name);

    return value > 0 ? (uint64_t)value : 0;
}

static struct description describe(struct engine *engine, struct device_entry *entry)
{
    bool on_host = !backend_is_gpu(entry->device.backend) && inventory_open(entry) == 0;
    struct description found = {entry, entry->device.facts, engine_rates(engine, entry)};

    if (on_host) {
        found.facts.memory = system_value(_SC_PHYS_PAGES) * system_value(_SC_PAGESIZE);
        for (unsigned rate = 0; rate < RATE_HOLD; rate++)
            found.rates.of[rate] *= pool_threads(engine_host(engine)->pool);
    }
    return found;
}

static struct phrase version_of(const struct device_facts *facts)
{
    struct phrase version;

    snprintf(version.text, sizeof version.text, "%u.%u", facts->major, facts->minor);
    return version;
}

static bool has_capability(const struct description *found)
{
    return found->entry->device.backend == &backend_cuda;
}

/* What a device that is available still cannot do, and why; or "". */
static const char *limitation_of(const struct description *found)
{
    bool lacks_blas = found->entry->device.backend == &backend_cuda && !*found->facts.obstacle &&
                      !(found->facts.features & FEATURE_BLAS);

    return lacks_blas ? "no products: cuBLAS is not installed, or is newer than the driver" : "";
}

/* Items joined by commas, on indented lines that are broken between them. */
struct paragraph {
    struct buffer *text;
    size_t column; /* 0 before the first item */
    int status;
};

static PRINTF_LIKE(2, 3) void add_item(struct paragraph *paragraph, const char *format, ...)
{
    struct phrase item;
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(item.text, sizeof item.text, format, arguments);
    va_end(arguments);

    size_t length = strlen(item.text);
    const char *comma = paragraph->column > 0 ? "," : "";
    if (paragraph->column > 0 && paragraph->column + length + strlen(", ,") <= LINE_WIDTH) {
        paragraph->status |= buffer_print(paragraph->text, ", %s", item.text);
        paragraph->column += strlen(", ") + length;
    } else {
        paragraph->status |=
            buffer_print(paragraph->text, "%s\n%*s%s", comma, LABEL_WIDTH, "", item.text);
        paragraph->column = LABEL_WIDTH + length;
    }
}

static void add_size(struct paragraph *paragraph, uint64_t size, const char *what)
{
    if (size >= GIB)
        add_item(paragraph, "%.1f GiB %s", (double)size / (double)GIB, what);
    else if (size > 0)
        add_item(paragraph, "%.4g MiB %s", (double)size / (double)MIB, what);
}

static int print_facts(const struct description *found, struct buffer *text)
{
    const struct device_facts *facts = &found->facts;
    struct paragraph paragraph = {text};

    add_item(&paragraph, "%s", kind_names[facts->kind]);
    if (facts->major > 0)
        add_item(&paragraph, "%s %s", has_capability(found) ? "compute capability" : "version",
                 version_of(facts).text);
    if (facts->multiprocessors > 0)
        add_item(&paragraph, "%u multiprocessors", facts->multiprocessors);
    add_size(&paragraph, facts->memory, "of memory");
    add_size(&paragraph, facts->free_memory, "free");
    add_size(&paragraph, facts->cache, "of cache");
    if (*facts->driver)
        add_item(&paragraph, "%s%s", facts->kind == DEVICE_HOST ? "" : "driver ", facts->driver);
    for (size_t bit = 0; bit < COUNT_OF(feature_names); bit++) {
        if (facts->features >> bit & 1)
            add_item(&paragraph, "%s", feature_names[bit]);
    }
    return paragraph.status;
}

static int print_rates(const struct rates *rates, struct buffer *text)
{
    struct paragraph paragraph = {text};

    for (unsigned rate = 0; rate < RATE_COUNT; rate++) {
        bool is_time = rate >= RATE_DISPATCH;
        const char *unit = is_time ? "ms" : rate >= RATE_HOLD ? "GB/s" : "GFLOP/s";
        double figure = rates->of[rate] * (is_time ? 1e3 : 1e-9);

        if (rates->measured[rate])
            add_item(&paragraph, "%s%s %.*f %s",
                     paragraph.column ? "" : "measured: ", rate_name(rate),
                     figure < 1 ? 3 : figure < 100, figure, unit);
    }
    return paragraph.status;
}

static int print_device(const struct description *found, struct buffer *text)
{
    const struct device_facts *facts = &found->facts;
    const char *limitation = limitation_of(found);
    bool has_facts =
        backend_is_gpu(found->entry->device.backend) ? found->entry->exists : !*facts->obstacle;

    if (buffer_print(text, "%-*s%s", LABEL_WIDTH, found->entry->label, facts->name) < 0 ||
        (*facts->obstacle &&
         buffer_print(text, "%sunavailable: %s", *facts->name ? ": " : "", facts->obstacle) < 0) ||
        (has_facts && print_facts(found, text) < 0) || print_rates(&found->rates, text) < 0 ||
        (*limitation && buffer_print(text, "\n%*s%s", LABEL_WIDTH, "", limitation) < 0))
        return -1;
    return buffer_print(text, "\n");
}

static json_t *text_or_null(const char *text)
{
    return *text ? json_of_text(text) : json_null();
}

static json_t *count_or_null(uint64_t count)
{
    return count > 0 ? json_integer((json_int_t)count) : json_null();
}

static int add_facts(json_t *object, const struct description *found)
{
    const struct device_facts *facts = &found->facts;
    struct phrase version = facts->major > 0 ? version_of(facts) : (struct phrase){""};
    json_t *features = json_array();
    json_t *rates = json_object();
    int status = json_object_update_new(
        object,
        json_pack("{sI so ss so so so so so so so so so}", "index",
                  (json_int_t)found->entry->device.index, "name", text_or_null(facts->name), "kind",
                  kind_names[facts->kind], "driver", text_or_null(facts->driver), "version",
                  text_or_null(version.text), "compute_capability",
                  text_or_null(has_capability(found) ? version.text : ""), "multiprocessors",
                  count_or_null(facts->multiprocessors), "memory", count_or_null(facts->memory),
                  "free_memory", count_or_null(facts->free_memory), "cache",
                  count_or_null(facts->cache), "features", features, "rates", rates));

    for (size_t bit = 0; status == 0 && bit < COUNT_OF(feature_names); bit++) {
        if (facts->features >> bit & 1)
            status = json_array_append_new(features, json_string(feature_names[bit]));
    }
    for (unsigned rate = 0; status == 0 && rate < RATE_COUNT; rate++) {
        if (found->rates.measured[rate])
            status = json_object_set_new(rates, rate_name(rate), json_real(found->rates.of[rate]));
    }
    return status;
}

static int print_json(const struct description *found, struct buffer *text)
{
    const struct device_entry *entry = found->entry;
    const char *obstacle = found->facts.obstacle;
    json_t *object = json_pack("{ss ss sb so}", "backend", entry->device.backend->name, "device",
                               entry->label, "available", !*obstacle, "reason",
                               text_or_null(*obstacle ? obstacle : limitation_of(found)));

    if (object && entry->exists && add_facts(object, found) < 0) {
        json_decref(object);
        object = NULL;
    }
    return json_print_line(object, text);
}

static int print_profile(enum isa isa, struct buffer *text)
{
    struct profile profile = {0};
    struct buffer path = {0};
    int status;

    if (profile_path(&path) < 0)
        status = buffer_print(text, "%s\n", error_last()->text);
    else if (profile_load(&profile, isa) < 0)
        status = buffer_print(text, "%s\n%*s%s; tbench --calibrate writes a new one\n",
                              (const char *)path.data, LABEL_WIDTH, "", error_last()->text);
    else
        status = buffer_print(text, "%s\n", (const char *)path.data);
    buffer_free(&path);
    return status;
}

int devices_describe(struct engine_options options, struct pool *pool, bool json,
                     struct buffer *text)
{
    bool everything = !options.backend && !options.devices;

    options.backend = options.backend ? options.backend : "auto";
    options.devices = options.devices ? options.devices : "all";

    struct engine *engine = engine_new(&options, pool);
    struct device_entry *entries;
    size_t count;
    int status = engine ? engine_list(engine, &entries, &count) : -1;
    for (size_t i = 0; status == 0 && i < count; i++) {
        if (everything || entries[i].admitted) {
            struct description found = describe(engine, &entries[i]);

            status = (json ? print_json : print_device)(&found, text);
        }
    }
    if (status == 0 && !json)
        status = buffer_print(text, "%-*s", LABEL_WIDTH, "profile") < 0
                     ? -1
                     : print_profile(engine_host(engine)->isa, text);
    engine_free(engine);
    return status;
}
