/* html.c: writes one page that holds its own styles, script and data. page/data.js describes the data. */
#include <libdeflate.h>
#include <resolv.h>

#include "write/formats.h"
#include "write/html/data.h"
#include "write/html/head.h"

enum { DEFLATE_LEVEL = 6 };

/* The Makefile makes these from the files in page/. */
extern const unsigned char tm_page_markup[], tm_page_script[];

/* As base64, no name from a trace can end the element that holds it. */
static void put_packed(struct tm_pool *pool, struct tm_span data, struct tm_text *out)
{
    size_t bound = libdeflate_zlib_compress_bound(NULL, data.size);
    uint8_t *deflated = tm_resize(pool, NULL, bound, 1);
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(DEFLATE_LEVEL);
    if (!compressor)
        tm_pool_exhausted(pool);
    size_t size = libdeflate_zlib_compress(compressor, data.data, data.size, deflated, bound);
    libdeflate_free_compressor(compressor);
    size_t room = (size + 2) / 3 * 4 + 1;
    char *encoded = TM_ARRAY(pool, char, room);
    b64_ntop(deflated, size, encoded, room);
    tm_put(out, encoded);
}

void tm_html_write(struct tm_pool *scratch, const struct tm_output *output, struct tm_text *out)
{
    struct tm_text data = {.pool = scratch};
    tm_put_page_data(scratch, output, &data);

    tm_put(out, "<!doctype html>\n");
    tm_put_page_head(out, output->title, "");
    tm_put(out, (const char *)tm_page_markup);
    tm_put(out, "<script id=\"data\" type=\"application/octet-stream\">");
    put_packed(scratch, tm_text_span(&data), out);
    tm_put(out, "</script>\n<script>\n");
    tm_put(out, (const char *)tm_page_script);
    tm_put(out, "</script>\n</body>\n</html>\n");
}
