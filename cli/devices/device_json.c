#include "cli/devices/device_json.h"

json_t *json_of_devices(const device_vec *devices)
{
    json_t *list = json_array();
    for (size_t i = 0; i < devices->count; i++) {
        const struct device_info *info = &devices->at[i];
        struct amount transport = {info->transport_id != 0, (int64_t)info->transport_id};
        // clang-format off
        list = json_push(list, json_pack("{so so sb so so so so so}",
            "serial", json_of_text(info->serial),
            "state", json_of_text(info->state),
            "ready", device_is_ready(info),
            "model", json_of_optional_text(info->model),
            "product", json_of_optional_text(info->product),
            "device", json_of_optional_text(info->name),
            "usb", json_of_optional_text(info->usb),
            "transport_id", json_of_amount(transport)));
        // clang-format on
    }
    return json_pack("{so}", "devices", list);
}

json_t *json_of_process(const struct process *process, enum eligibility eligibility)
{
    // clang-format off
    return json_pack("{si so si so so so so ss}",
        "pid", process->pid,
        "name", json_of_text(process->name),
        "uid", process->uid,
        "rss_bytes", json_of_amount(process->rss),
        "swap_bytes", json_of_amount(process->swap),
        "oom_score_adj", json_of_amount(process->oom_score),
        "profileable", eligibility ? json_boolean(!eligibility_forbids(eligibility)) : json_null(),
        "reason", eligibility_name(eligibility));
    // clang-format on
}
