// SPDX-License-Identifier: LGPL-2.1-or-later
#include "gst/base/pool.h"

#include <string.h>

#include "gst/base/log.h"
#include "gst/base/report.h"
#include "gst/base/tracked_memory.h"
#include "nn/util.h"

#define MAX_OVERSIZE 4

/* A pool whose buffers have one memory for each tensor. Appending memories later won't do, since a
 * pool discards a buffer that has changed. */
typedef struct {
    GstBufferPool parent;
    GstNnSizes sizes;
    GstAllocator *allocator;
    gboolean is_tracked; /* The allocator is ours. */
    GstAllocationParams params;
} GstNnTensorPool;

typedef GstBufferPoolClass GstNnTensorPoolClass;
GType gst_nn_pool_get_type(void);
G_DEFINE_TYPE(GstNnTensorPool, gst_nn_pool, GST_TYPE_BUFFER_POOL)

static GstFlowReturn alloc_buffer(GstBufferPool *pool, GstBuffer **buffer,
                                  GstBufferPoolAcquireParams *params)
{
    GstNnTensorPool *self = (GstNnTensorPool *)pool;
    *buffer = gst_buffer_new();
    for (guint i = 0; i < self->sizes.count; i++) {
        GstMemory *memory =
            gst_allocator_alloc(self->allocator, self->sizes.sizes[i], &self->params);
        if (!memory) {
            gst_clear_buffer(buffer);
            return GST_FLOW_ERROR;
        }
        gst_buffer_append_memory(*buffer, memory);
    }
    return GST_FLOW_OK;
}

static void gst_nn_pool_class_init(GstNnTensorPoolClass *klass)
{
    klass->alloc_buffer = alloc_buffer;
}

static void gst_nn_pool_init(GstNnTensorPool *self)
{
    gst_allocation_params_init(&self->params);
}

GstNnSizes gst_nn_sizes_of(const NnTensor *tensors, int count)
{
    GstNnSizes sizes = {count};
    for (int i = 0; i < count; i++)
        sizes.sizes[i] = nn_tensor_bytes(&tensors[i]);
    return sizes;
}

typedef struct {
    GstCaps *caps;
    GstBufferPool *pool;
    GstAllocator *allocator;
    GstAllocationParams params;
    guint size, least, most;
} Offer;

/* FALSE if the query could not reach downstream. */
static gboolean ask_downstream(GstPad *pad, Offer *offer)
{
    offer->caps = gst_pad_get_current_caps(pad);
    g_autoptr(GstQuery) query = gst_query_new_allocation(offer->caps, TRUE);
    if (!offer->caps || !gst_pad_peer_query(pad, query))
        return offer->caps && !gst_nn_is_stopping(pad);
    if (gst_query_get_n_allocation_params(query))
        gst_query_parse_nth_allocation_param(query, 0, &offer->allocator, &offer->params);
    if (offer->allocator &&
        GST_OBJECT_FLAG_IS_SET(offer->allocator, GST_ALLOCATOR_FLAG_CUSTOM_ALLOC))
        gst_clear_object(&offer->allocator);
    if (gst_query_get_n_allocation_pools(query))
        gst_query_parse_nth_allocation_pool(query, 0, &offer->pool, &offer->size, &offer->least,
                                            &offer->most);
    return TRUE;
}

static gboolean start_pool(GstBufferPool *pool, const Offer *offer, guint size, guint least,
                           guint most)
{
    GstStructure *config = gst_buffer_pool_get_config(pool);
    GstAllocator *own_allocator = NULL;
    GstAllocationParams params = offer->params, own = {0};
    gst_buffer_pool_config_get_allocator(config, &own_allocator, &own);
    params.align |= own.align;
    gst_buffer_pool_config_set_params(config, offer->caps, size, least, most);
    gst_buffer_pool_config_set_allocator(
        config, offer->allocator ? offer->allocator : own_allocator, &params);
    if (!gst_buffer_pool_set_config(pool, config)) {
        /* The pool may have adjusted it. */
        config = gst_buffer_pool_get_config(pool);
        if (!gst_buffer_pool_config_validate_params(config, offer->caps, size, least, most)) {
            gst_structure_free(config);
            return FALSE;
        }
        if (!gst_buffer_pool_set_config(pool, config))
            return FALSE;
    }
    return gst_buffer_pool_set_active(pool, TRUE);
}

static void drop_pool(GstNnOutput *output)
{
    if (output->pool)
        gst_buffer_pool_set_active(output->pool, FALSE);
    gst_clear_object(&output->pool);
}

/* Photos and lines of text each have a size of their own, and fresh memory costs a page fault for
 * each page. So our own pool also serves a tensor that is somewhat smaller than its buffers. */
static gboolean can_keep_pool(const GstNnOutput *output, const Offer *offer,
                              const GstNnSizes *sizes)
{
    if (offer->pool || offer->allocator ||
        !G_TYPE_CHECK_INSTANCE_TYPE(output->pool, gst_nn_pool_get_type()))
        return FALSE;
    const GstNnTensorPool *own = (GstNnTensorPool *)output->pool;
    return own->is_tracked && own->sizes.count == 1 && sizes->count == 1 &&
           sizes->sizes[0] <= own->sizes.sizes[0] &&
           sizes->sizes[0] >= own->sizes.sizes[0] / MAX_OVERSIZE &&
           offer->params.flags == own->params.flags && offer->params.align == own->params.align &&
           offer->params.prefix == own->params.prefix &&
           offer->params.padding <= own->params.padding;
}

static void choose_pool(GstNnOutput *output, GstPad *pad, const GstNnSizes *sizes)
{
    Offer offer = {0};
    /* The allocation query waits for downstream's queues to drain. After a tee in PAUSED that never
     * happens, and the other branches can't preroll meanwhile. So it is repeated only to get a new
     * pool. */
    if (pad && g_atomic_int_get(&output->peer_offers_only_params)) {
        offer.params = output->peer_params;
    } else if (pad) {
        gboolean is_answered = ask_downstream(pad, &offer);
        output->peer_params = offer.params;
        g_atomic_int_set(&output->peer_offers_only_params,
                         is_answered && !offer.pool && !offer.allocator);
    }
    offer.params.align |= NN_ALIGNMENT - 1;
    offer.params.prefix = NN_ROUND_UP(offer.params.prefix, offer.params.align + 1);
    gsize total = 0;
    for (guint i = 0; i < sizes->count; i++)
        total += sizes->sizes[i];

    /* A pool with outstanding buffers can't be reconfigured. */
    if (!can_keep_pool(output, &offer, sizes) &&
        (!offer.pool || offer.pool != output->pool || output->sizes.sizes[0] != total)) {
        drop_pool(output);
        if (offer.pool && sizes->count == 1 &&
            start_pool(offer.pool, &offer, total, offer.least, offer.most)) {
            output->pool = gst_object_ref(offer.pool);
        } else {
            GstNnTensorPool *own = gst_object_ref_sink(g_object_new(gst_nn_pool_get_type(), NULL));
            own->sizes = *sizes;
            own->is_tracked = !offer.allocator;
            if (!offer.allocator)
                offer.allocator = gst_nn_tracked_allocator_new();
            own->allocator = offer.allocator; /* Its config holds the reference. */
            own->params = offer.params;
            own->params.padding = MAX(own->params.padding, GST_NN_PADDING);
            output->pool = &own->parent;
            start_pool(output->pool, &offer, total, 0, 0);
        }
    }
    GST_CAT_DEBUG_OBJECT(
        gst_nn_plan_debug, pad, "buffers of %zu bytes come from %s pool, aligned to %zu", total,
        output->pool == offer.pool ? "downstream's" : "our own", offer.params.align + 1);
    output->sizes = *sizes;
    output->is_stale = FALSE;
    gst_clear_caps(&offer.caps);
    gst_clear_object(&offer.pool);
    gst_clear_object(&offer.allocator);
}

GstFlowReturn gst_nn_output_acquire(GstNnOutput *output, GstPad *pad, const GstNnSizes *sizes,
                                    GstBuffer **buffer, GstNnMappedTensor *maps)
{
    if (!output->pool || output->is_stale || output->sizes.count != sizes->count ||
        memcmp(output->sizes.sizes, sizes->sizes, sizeof sizes->sizes) != 0)
        choose_pool(output, pad, sizes);
    GstFlowReturn flow = gst_buffer_pool_acquire_buffer(output->pool, buffer, NULL);
    if (flow != GST_FLOW_OK)
        return flow;
    gboolean usable = gst_buffer_n_memory(*buffer) == sizes->count &&
                      gst_buffer_get_size(*buffer) >= sizes->sizes[0];
    if (usable && sizes->count == 1)
        gst_buffer_set_size(*buffer, (gssize)sizes->sizes[0]);
    for (guint i = 0; i < sizes->count && usable; i++)
        usable =
            gst_nn_map_for_writing(&maps[i], gst_buffer_peek_memory(*buffer, i), sizeof(double));
    if (usable)
        return GST_FLOW_OK;
    gst_nn_unmap_all(maps, sizes->count);
    gst_clear_buffer(buffer);
    if (!pad)
        return GST_FLOW_ERROR;
    /* Downstream's memory is split, unaligned or can't be mapped. */
    output->is_stale = TRUE;
    return gst_nn_output_acquire(output, NULL, sizes, buffer, maps);
}

void gst_nn_output_clear(GstNnOutput *output)
{
    drop_pool(output);
    g_atomic_int_set(&output->peer_offers_only_params, FALSE);
}

GstMemory *gst_nn_wrap_pooled_memory(GstBuffer *pooled, guint index, void *data)
{
    const GstMemory *memory = gst_buffer_peek_memory(pooled, index);
    return gst_memory_new_wrapped(0, data, memory->maxsize - memory->offset, 0, memory->size,
                                  gst_buffer_ref(pooled), (GDestroyNotify)gst_mini_object_unref);
}
