#include "write/html/head.h"

#include "base/escape.h"

/* The Makefile makes this from page/page.css. */
extern const unsigned char tm_page_styles[];

/* The browser then refuses every request that the page might make. */
#define CONTENT_POLICY \
    "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; " \
    "form-action 'none'"

void tm_put_page_head(struct tm_text *out, const char *title, const char *more_styles)
{
    tm_put(out, "<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
                "<meta http-equiv=\"Content-Security-Policy\" content=\"" CONTENT_POLICY "\">\n"
                "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
                "<link rel=\"icon\" href='data:,'>\n<title>");
    tm_put_xml(out, title);
    tm_put(out, "</title>\n<style>\n");
    tm_put(out, (const char *)tm_page_styles);
    tm_put(out, more_styles);
    tm_put(out, "</style>\n</head>\n<body>\n");
}
