#include "device/select/visibility.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

#define VARIABLE "CUDA_VISIBLE_DEVICES"

static bool is_set(const char *variable)
{
    const char *value = getenv(variable);

    return value && *value;
}

static uint64_t slurm_gpus(void)
{
    const char *count = getenv("SLURM_GPUS_ON_NODE");
    const char *list = getenv(is_set("SLURM_STEP_GPUS") ? "SLURM_STEP_GPUS" : "SLURM_JOB_GPUS");
    uint64_t gpus = 0;

    if (count && text_to_u64(count, &gpus))
        return gpus;
    for (const char *at = list; at && *at; at++)
        gpus += at == list || *at == ',';
    return gpus;
}

/* Slurm's numbers for cards are no driver's. If it has neither hidden the cards of other jobs nor
 * named ours in the variable, nothing tells them apart. */
const char *visibility_why_none(bool of_nvidia, size_t cards)
{
    const char *visible = of_nvidia ? getenv(VARIABLE) : NULL;

    if (visible)
        return *visible && *visible != '-' ? NULL : VARIABLE " hides every card";
    if ((!is_set("SLURM_JOB_ID") && !is_set("SLURM_JOBID")) || cards <= slurm_gpus())
        return NULL;
    return slurm_gpus() == 0 ? "Slurm has given this job no GPU"
                             : "Slurm has given this job only some GPUs, and has not said which";
}

/* An entry may be any beginning of the UUID as nvidia-smi prints it. */
static bool entry_names(const char *entry, size_t length, const unsigned char uuid[16])
{
    char name[sizeof "GPU-01234567-0123-0123-0123-0123456789ab"] = "GPU";
    char *end = name + strlen(name);

    for (size_t i = 0; i < 16; i++)
        end += sprintf(end, i == 0 || i == 4 || i == 6 || i == 8 || i == 10 ? "-%02x" : "%02x",
                       uuid[i]);
    return length > strlen("GPU-") && strncasecmp(entry, name, length) == 0;
}

/* Without CUDA's driver, indices settle the matter only if they take in every card. As in CUDA, an
 * entry that is not valid ends the list. */
static bool list_has(const char *list, const unsigned char uuid[16], size_t cards)
{
    uint64_t indices = 0;

    for (const char *entry = list; *entry; entry += *entry == ',') {
        const char *end = entry + strcspn(entry, ",");
        uint64_t index;

        if (entry_names(entry, (size_t)(end - entry), uuid))
            return true;
        if (text_scan_u64(&entry, &index) && entry == end && index < cards)
            indices |= (uint64_t)1 << index;
        else if (strncmp(entry, "GPU-", strlen("GPU-")) != 0)
            break;
        entry = end;
    }
    return indices == ((uint64_t)1 << cards) - 1;
}

bool visibility_has_nvidia(const unsigned char uuid[16], size_t cards)
{
    const char *list = getenv(VARIABLE);
    struct device_facts facts[BACKEND_MAX_DEVICES] = {0};
    size_t count = 0;

    if (!list)
        return true;
    if (backend_cuda.enumerate(facts, &count) < 0)
        return list_has(list, uuid, cards);
    for (size_t i = 0; i < count; i++) {
        if (memcmp(facts[i].uuid, uuid, sizeof facts[i].uuid) == 0)
            return true;
    }
    return false;
}
