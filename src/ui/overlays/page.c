#include "page.h"

void page_press(Page *page, Press press, int height) {
    Action action = action_in_list(press.key);
    if (action == DO_FOLD) action = DO_PAGE_DOWN;

    size_t top = (size_t)page->top;
    if (action_moves(action, height, (size_t)page->length + 1, &top)) page->top = (int)top;
    else page->content.title = NULL;
}

void page_draw(Page *page, Grid *grid, Rect body) {
    const PageContent *content = &page->content;
    Rect inside = grid_box(grid, body, content->title);

    page->length = content->draw(content->context, grid, (Rect){inside.x, inside.y, inside.width, 0}, page->top);
    page->top = CLAMP(page->top, 0, page->length - inside.height);
    content->draw(content->context, grid, inside, page->top);

    if (page->length > page->top + inside.height)
        grid_right(grid, inside.x, inside.y + inside.height, inside.width, " more below ", DIM);
}
