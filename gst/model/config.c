#include "gst/model/config.h"

#include "gst/model/fields.h"

static const cJSON *timm_part(const cJSON *config)
{
    const cJSON *part = gst_nn_json_get(config, "pretrained_cfg");
    /* Older files have its fields at the top. */
    return part ? part
           : gst_nn_json_get(config, "input_size") && !gst_nn_json_get(config, "model_type")
               ? config
               : NULL;
}

NnStatus gst_nn_config_parse(const cJSON *config, const char *model_type, NnRecipe *recipe,
                             NnError *error)
{
    const cJSON *timm = timm_part(config);
    if (timm && !cJSON_IsObject(timm))
        return gst_nn_field_refuse(timm, "an object", error);
    if (!timm && gst_nn_json_get(config, "model_type") &&
        !gst_nn_json_get(config, "image_processor_type"))
        return nn_invalid(error, "it describes the model and not its preprocessing, which is in "
                                 "preprocessor_config.json");
    NN_TRY(timm ? gst_nn_timm_parse(timm, recipe, error)
                : gst_nn_transformers_parse(config, model_type, recipe, error));
    for (int c = 0; c < 3; c++)
        if (recipe->std[c] == 0)
            return nn_invalid(error, "%s holds 0, and must not: values are divided by it",
                              timm ? "std" : "image_std");
    return NN_OK;
}

static NnStatus read_file(const char *path, NnRecipe *recipe, NnError *error)
{
    g_autofree char *folder = g_path_get_dirname(path),
                    *beside = g_build_filename(folder, "config.json", NULL);
    g_autoptr(cJSON) config = NULL, model = NULL;
    NN_TRY(gst_nn_read_json(path, &config, error));
    gboolean names_itself = timm_part(config) || gst_nn_json_get(config, "image_processor_type") ||
                            gst_nn_json_get(config, "feature_extractor_type");
    if (!names_itself && g_file_test(beside, G_FILE_TEST_EXISTS))
        NN_TRY(gst_nn_blame_file(gst_nn_read_json(beside, &model, error),
                                 "it names no processor, and", beside, error));
    return gst_nn_config_parse(config, cJSON_GetStringValue(gst_nn_json_get(model, "model_type")),
                               recipe, error);
}

NnStatus gst_nn_config_read(const char *path, NnRecipe *recipe, NnError *error)
{
    if (!g_file_test(path, G_FILE_TEST_IS_DIR))
        return gst_nn_blame_file(read_file(path, recipe, error), "config", path, error);
    for (const char *const *name =
             (const char *const[]){"preprocessor_config.json", "config.json", NULL};
         *name; name++) {
        g_autofree char *file = g_build_filename(path, *name, NULL);
        if (g_file_test(file, G_FILE_TEST_EXISTS))
            return gst_nn_blame_file(read_file(file, recipe, error), "config", file, error);
    }
    return nn_fail(error, NN_NOT_FOUND,
                   "config \"%s\": the folder holds no preprocessor_config.json and no config.json",
                   path);
}
