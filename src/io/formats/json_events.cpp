#include "io/formats/json_events.h"

#include <rapidjson/error/en.h>
#include <rapidjson/reader.h>

namespace {

using rapidjson::SizeType;

struct handler : rapidjson::BaseReaderHandler<rapidjson::UTF8<>, handler> {
    event_step *step;
    void *context;

    bool send(json_event event, const char *text = "", size_t size = 0) const {
        return step(context, event, text, size);
    }
    bool Null() const {
        return send(JSON_SCALAR);
    }
    bool Bool(bool value) const {
        return value ? send(JSON_SCALAR, "true", 4) : send(JSON_SCALAR, "false", 5);
    }
    bool RawNumber(const char *text, SizeType size, bool) const {
        return send(JSON_SCALAR, text, size);
    }
    bool String(const char *text, SizeType size, bool) const {
        return send(JSON_STRING, text, size);
    }
    bool Key(const char *text, SizeType size, bool) const {
        return send(JSON_KEY, text, size);
    }
    bool StartObject() const {
        return send(JSON_OBJECT);
    }
    bool StartArray() const {
        return send(JSON_ARRAY);
    }
    bool EndObject(SizeType) const {
        return send(JSON_END);
    }
    bool EndArray(SizeType) const {
        return send(JSON_END);
    }
};

} // namespace

const char *parse_json(char *text, event_step *step, void *context, size_t *place) {
    // In place, nothing is allocated. Numbers stay text, so that long identifiers keep their
    // digits. Python writes NaN for a missing value.
    constexpr unsigned flags = rapidjson::kParseInsituFlag | rapidjson::kParseNumbersAsStringsFlag |
                               rapidjson::kParseNanAndInfFlag;
    handler events{{}, step, context};
    rapidjson::InsituStringStream stream(text);
    rapidjson::CrtAllocator allocator;
    const rapidjson::ParseResult result =
        rapidjson::Reader(&allocator).Parse<flags>(stream, events);
    *place = result.Offset();
    return result ? nullptr : rapidjson::GetParseError_En(result.Code());
}
