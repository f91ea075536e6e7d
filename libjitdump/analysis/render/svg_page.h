/* The fixed parts of a flame graph. No text from a profile goes into either. */
#ifndef JD_RENDER_SVG_PAGE_H
#define JD_RENDER_SVG_PAGE_H

extern const char jd_svg_style[];

/*
 * Adds zoom and search. It expects in #frames a <g> per box, callers first, with data-start and
 * data-weight, and in it a <title> whose first line is the name, a <rect> and a <text>.
 */
extern const char jd_svg_script[];

#endif
