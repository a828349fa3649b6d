/* Routes a key to whatever is on top: a prompt, a picker, a page, the pane, or the explorer itself. */
#include "state.h"

static Action action_of_mouse(App *app, Press press) {
    bool up = press.key == PRESS_WHEEL_UP;
    if (press.key != PRESS_CLICK) {
        if (app->drawer_open && rect_holds(app->drawer, press.x, press.y)) return up ? DO_DETAILS_UP : DO_DETAILS_DOWN;
        bool over_time = app->place.pane == PANE_TIMELINE && press.x >= track_label_width(app->body.width);
        if (over_time && app_prepare(app, false)) app_pane(app)->click(app, press.x, press.y);
        return over_time ? (up ? DO_ZOOM_IN : DO_ZOOM_OUT) : up ? DO_UP : DO_DOWN;
    }
    for (uint32_t pane = 0; pane < PANE_COUNT; pane++)
        if (rect_holds(app->tabs[pane], press.x, press.y)) app_navigate(app, DO_PANE, '1' + pane);
    for (size_t view = 0; view < MAX_VIEWS; view++)
        if (rect_holds(app->view_tabs[view], press.x, press.y)) app_set_view(app, view);
    return rect_holds(app->body, press.x, press.y) && app_prepare(app, false) &&
                   app_pane(app)->click(app, press.x, press.y)
               ? DO_ENTER
               : DO_NOTHING;
}

static bool act_anywhere(App *app, Action action) {
    enum { DETAILS_STEP = 4 };
    switch (action) {
    case DO_QUIT: app->quit = true; break;
    case DO_HELP: page_open(app, "Keys", draw_help); break;
    case DO_REPAIRS: page_open(app, "Repairs and notes", draw_repairs); break;
    case DO_FILTER: prompt_open_filter(app); break;
    case DO_OPEN: prompt_open(app, "Open: ", "", app_open); break;
    case DO_RELOAD: app_reload(app); break;
    case DO_DETAILS: app->drawer_open = !app->drawer_open; break;
    case DO_DETAILS_UP: app->details_top = MAX(app->details_top - DETAILS_STEP, 0); break;
    case DO_DETAILS_DOWN: app->details_top += DETAILS_STEP; break;
    case DO_REPAINT:
        if (app->host->repaint) app->host->repaint();
        break;
    default: return action == DO_NOTHING;
    }
    return true;
}

void app_press(App *app, Press press) {
    free(app->message);
    app->message = NULL;
    app_begin_work(app, false);
    if (press.key == CONTROL('C')) {
        app->quit = true;
    } else if (app->prompt.title) {
        prompt_press(app, press.key);
    } else if (app->picker.title) {
        picker_press(app, press);
    } else if (app->page.title) {
        page_press(app, press);
    } else {
        Action action = press.key >= PRESS_CLICK ? action_of_mouse(app, press) : action_of_key(press.key);
        if (act_anywhere(app, action) || app_navigate(app, action, press.key) || !app_prepare(app, false)) return;
        if (app_pane(app)->act(app, action) || app_offer_choices(app, action) || app_share(app, action)) return;
        app_say(app, "%s (%s) has no use here; ? lists the keys.", key_label(binding_of(action)->keys[0]).text,
                binding_of(action)->help);
    }
}
