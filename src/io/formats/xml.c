#include "io/formats/xml.h"

#include <expat.h>

enum { MOST_DEPTH = 64, MOST_TOKEN_MEGABYTES = 4 };

static const char *local_name(const char *name) {
    for (const char *at = name; *at; at++)
        if (*at == ':')
            return at + 1;
    return name;
}

struct span xml_attribute(const char **attributes, const char *name) {
    for (; *attributes; attributes += 2)
        if (!strcmp(local_name(*attributes), name))
            return span_of(attributes[1]);
    return span_of("");
}

static void settle(struct xml *xml, percep_status status) {
    xml->idle_bytes = 0;
    if (status == PERCEP_OK)
        return;
    xml->status = status;
    XML_StopParser(xml->parser, XML_FALSE);
}

static percep_status refuse_long(percep_error *error) {
    return fail(error, PERCEP_BAD_DATA,
                "a tag or text in its XML is longer than the limit of %d MB", MOST_TOKEN_MEGABYTES);
}

static void on_start(void *context, const char *name, const char **attributes) {
    struct xml *xml = context;
    if (xml->status != PERCEP_OK)
        return;
    if (++xml->depth > MOST_DEPTH)
        settle(xml, fail(xml->error, PERCEP_BAD_DATA,
                         "its XML is nested deeper than the limit of %d", MOST_DEPTH));
    else
        settle(xml, xml->steps->start(xml, local_name(name), attributes, xml->error));
}

static void on_end(void *context, const char *name) {
    struct xml *xml = context;
    xml->depth--;
    xml->keeps_text = false;
    if (xml->status == PERCEP_OK && xml->steps->end)
        settle(xml, xml->text.failed ? fail_memory(xml->error)
                                     : xml->steps->end(xml, local_name(name), xml->error));
}

static void on_text(void *context, const char *text, int size) {
    struct xml *xml = context;
    if (!xml->keeps_text || xml->status != PERCEP_OK)
        return;
    buffer_add(&xml->text, text, (size_t)size);
    if (xml->text.size > MOST_TOKEN_MEGABYTES << 20)
        settle(xml, refuse_long(xml->error));
}

/* Only a document type can declare entities, which could expand without end. */
static void on_doctype(void *context, const char *name, const char *system, const char *public,
                       int internal) {
    struct xml *xml = context;
    settle(xml, fail(xml->error, PERCEP_BAD_DATA,
                     "its XML declares a document type, which no workbook does"));
}

percep_status xml_parse(struct xml *xml, struct span bytes, bool last, percep_error *error) {
    if (!xml->parser) {
        TRY(need_memory(xml->parser = XML_ParserCreate(nullptr), error));
        XML_SetUserData(xml->parser, xml);
        XML_SetElementHandler(xml->parser, on_start, on_end);
        XML_SetCharacterDataHandler(xml->parser, on_text);
        XML_SetStartDoctypeDeclHandler(xml->parser, on_doctype);
    }
    xml->error = error;
    xml->idle_bytes += bytes.size;
    if (XML_Parse(xml->parser, bytes.start, (int)bytes.size, last) != XML_STATUS_OK) {
        TRY(xml->status);
        const enum XML_Error code = XML_GetErrorCode(xml->parser);
        TRY(need_memory(code != XML_ERROR_NO_MEMORY, error));
        return fail(error, PERCEP_BAD_DATA, "its XML is damaged: %s", XML_ErrorString(code));
    }
    if (last) {
        XML_ParserFree(xml->parser);
        xml->parser = nullptr;
    }
    return xml->idle_bytes > MOST_TOKEN_MEGABYTES << 20 ? refuse_long(error) : PERCEP_OK;
}

void xml_free(struct xml *xml) {
    XML_ParserFree(xml->parser);
    buffer_free(&xml->text);
}
