#include "op/triangulate/samples.h"

#include <stdlib.h>
#include <string.h>

#include "op/triangulate/resample.h"

/* A segment before it is sampled. */
struct excerpt {
    struct segment segment;
    const struct image_point *points; /* on the rig's clock */
    size_t count;
};

/* An array of each, as long as the input has points. */
struct builder {
    struct samples *samples;
    struct image_point *points;
    size_t point_count;
    struct excerpt *excerpts;
    size_t excerpt_count;
};

struct labelled_track {
    const char *label;
    size_t track;
};

static int by_label(const void *left, const void *right)
{
    const struct labelled_track *a = left;
    const struct labelled_track *b = right;
    int order = strcmp(a->label, b->label);

    return order ? order : (a->track > b->track) - (a->track < b->track);
}

/* Gives each track the index of its label. `sorted` is scratch memory. */
static int number_labels(struct samples *samples, struct labelled_track *sorted, size_t *labels)
{
    size_t count = 0;

    for (size_t view = 0, track = 0; view < samples->view_count; view++) {
        const struct camera_tracks *camera = samples->views[view].tracks;

        for (size_t i = 0; i < camera->count; i++, track++) {
            labels[track] = NO_LABEL;
            if (camera->tracks[i].label)
                sorted[count++] = (struct labelled_track){camera->tracks[i].label, track};
        }
    }
    qsort(sorted, count, sizeof *sorted, by_label);

    /* First the earliest track with that label, and then that one's index. */
    for (size_t i = 0, first = 0; i < count; i++) {
        first = strcmp(sorted[i].label, sorted[first].label) == 0 ? first : i;
        labels[sorted[i].track] = sorted[first].track;
    }
    for (size_t view = 0, track = 0; view < samples->view_count; view++) {
        const struct camera_tracks *camera = samples->views[view].tracks;

        for (size_t i = 0; i < camera->count; i++, track++) {
            const char *label = camera->tracks[i].label;

            if (label && labels[track] == track &&
                name_list_add(&samples->labels, label, strlen(label)) < 0)
                return -1;
            if (label)
                labels[track] =
                    labels[track] == track ? samples->labels.count - 1 : labels[labels[track]];
        }
    }
    return 0;
}

/* A rolling shutter can put a point that has jumped before the one that it follows. */
static void cut_track(struct builder *builder, const struct image_track *track,
                      struct segment segment)
{
    const struct view *view = segment.view;
    struct excerpt *excerpt = NULL;

    for (size_t i = 0; i < track->count; i++) {
        struct image_point *point = &builder->points[builder->point_count++];

        *point = track->points[i];
        point->time = camera_rig_time(&view->camera, point->time * view->time_unit, point->pixel);
        if (!excerpt || !(point->time > point[-1].time) ||
            point->time - point[-1].time > SAMPLES_LONGEST_STEP * view->period) {
            excerpt = &builder->excerpts[builder->excerpt_count++];
            *excerpt = (struct excerpt){segment, point};
        }
        excerpt->count++;
    }
}

static int cut_tracks_at_gaps(struct builder *builder)
{
    struct samples *samples = builder->samples;
    size_t *labels = allocate(samples->track_count, sizeof *labels);
    struct labelled_track *sorted = labels ? allocate(samples->track_count, sizeof *sorted) : NULL;
    int status = sorted ? number_labels(samples, sorted, labels) : -1;

    for (size_t view = 0, track = 0; status == 0 && view < samples->view_count; view++) {
        const struct camera_tracks *camera = samples->views[view].tracks;

        for (size_t i = 0; i < camera->count; i++, track++)
            cut_track(builder, &camera->tracks[i],
                      (struct segment){&samples->views[view], track, labels[track]});
    }
    free(sorted);
    free(labels);
    return status;
}

/* A point stands for the instants that are within the rounding of its time. */
static struct time_span span_of(const struct excerpt *excerpt)
{
    double margin = INSTANTS_TOLERANCE * excerpt->segment.view->period;

    return (struct time_span){excerpt->points->time - margin,
                              excerpt->points[excerpt->count - 1].time + margin};
}

static int by_start(const void *left, const void *right)
{
    const struct excerpt *a = left;
    const struct excerpt *b = right;
    double order = span_of(a).start - span_of(b).start;

    return order != 0 ? (order > 0) - (order < 0)
                      : (a->points > b->points) - (a->points < b->points);
}

static int make_instants(struct builder *builder)
{
    struct samples *samples = builder->samples;
    struct time_span *spans = allocate(builder->excerpt_count, sizeof *spans);

    if (!spans)
        return -1;
    qsort(builder->excerpts, builder->excerpt_count, sizeof *builder->excerpts, by_start);
    for (size_t i = 0; i < builder->excerpt_count; i++)
        spans[i] = span_of(&builder->excerpts[i]);

    int status = instants_make(&samples->instants, samples->views, samples->view_count, spans,
                               builder->excerpt_count);
    free(spans);
    return status;
}

static void fill_samples(const struct segment *segment, const struct excerpt *excerpt,
                         const struct instants *instants)
{
    const struct image_point *points = excerpt->points;

    for (size_t i = 0, index = 0; i < segment->count; i++) {
        struct sample *sample = &segment->samples[i];
        double time = instants->times[segment->first + i];
        double step = segment->view->period;

        while (index + 2 < excerpt->count && points[index + 1].time <= time)
            index++;
        memcpy(sample->pixel, points->pixel, sizeof sample->pixel);
        if (excerpt->count > 1) {
            resample_pixel(points, excerpt->count, index, time, sample->pixel);
            step = points[index + 1].time - points[index].time;
        }
        sample->line =
            (struct sight_line){segment->view, .weight = fmin(instants->period / step, 1)};
        if (!camera_ray(&segment->view->camera, sample->pixel, &sample->line.direction))
            sample->line.direction.at[0] = NAN;
    }
}

static int sample_excerpts(struct builder *builder)
{
    struct samples *samples = builder->samples;

    samples->segments = allocate(builder->excerpt_count, sizeof *samples->segments);
    if (!samples->segments)
        return -1;
    for (size_t i = 0; i < builder->excerpt_count; i++) {
        struct time_span span = span_of(&builder->excerpts[i]);
        struct segment segment = builder->excerpts[i].segment;

        segment.first = instants_find(&samples->instants, span.start);
        segment.count = instants_find(&samples->instants, span.end) - segment.first;
        if (segment.count == 0)
            continue;
        if (!(segment.samples = allocate(segment.count, sizeof *segment.samples)))
            return -1;
        fill_samples(&segment, &builder->excerpts[i], &samples->instants);
        samples->segments[samples->segment_count++] = segment;
    }
    return 0;
}

int samples_make(struct samples *samples)
{
    size_t points = 0;

    for (const struct view *view = samples->views; view < samples->views + samples->view_count;
         view++) {
        samples->track_count += view->tracks->count;
        for (size_t i = 0; i < view->tracks->count; i++)
            points += view->tracks->tracks[i].count;
    }
    if (points == 0)
        return 0;

    struct builder builder = {samples, allocate(points, sizeof *builder.points)};
    builder.excerpts = builder.points ? allocate(points, sizeof *builder.excerpts) : NULL;

    bool ok = builder.excerpts && cut_tracks_at_gaps(&builder) == 0 &&
              make_instants(&builder) == 0 && sample_excerpts(&builder) == 0;
    free(builder.points);
    free(builder.excerpts);
    return ok ? 0 : -1;
}

void samples_free(struct samples *samples)
{
    for (size_t i = 0; i < samples->segment_count; i++)
        free(samples->segments[i].samples);
    free(samples->segments);
    instants_free(&samples->instants);
    name_list_free(&samples->labels);
}

bool samples_have_numbers(const struct samples *samples)
{
    double number;

    for (size_t i = 0; i < samples->labels.count; i++) {
        if (!text_to_double(samples->labels.names[i], &number))
            return false;
    }
    return true;
}

int sweep_begin(struct sweep *sweep)
{
    size_t most = sweep->samples->segment_count + 1;

    sweep->open = (const struct segment **)allocate(2 * most, sizeof(struct segment *));
    if (!sweep->open)
        return -1;
    sweep->present = sweep->open + most;
    return 0;
}

static bool comes_before(const struct segment *a, const struct segment *b)
{
    return a->label != b->label ? a->label < b->label : a->view < b->view;
}

void sweep_move(struct sweep *sweep, size_t instant)
{
    const struct samples *samples = sweep->samples;
    size_t kept = 0;

    for (; sweep->next < samples->segment_count && samples->segments[sweep->next].first <= instant;
         sweep->next++) {
        const struct segment *segment = &samples->segments[sweep->next];
        size_t place = sweep->open_count;

        if (instant >= segment->first + segment->count)
            continue;
        for (; place > 0 && comes_before(segment, sweep->open[place - 1]); place--)
            sweep->open[place] = sweep->open[place - 1];
        sweep->open[place] = segment;
        sweep->open_count++;
    }
    sweep->count = 0;
    for (size_t i = 0; i < sweep->open_count; i++) {
        const struct segment *segment = sweep->open[i];

        if (instant < segment->first + segment->count)
            sweep->open[kept++] = segment;
        if (segment_at(segment, instant))
            sweep->present[sweep->count++] = segment;
    }
    sweep->open_count = kept;
}

void sweep_free(struct sweep *sweep)
{
    free((void *)sweep->open);
}
