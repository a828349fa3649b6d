/* Brings what a follower finds into the workspace. */
#ifndef TRACETOP_UI_FOLLOWING_H
#define TRACETOP_UI_FOLLOWING_H

#include "workspace.h"

/* Of the request's inputs, which have not been loaded. */
bool follow_request(Workspace *workspace, Error *error);

/* Of the runs that are open. */
void toggle_following(Workspace *workspace);

/* True if there were any. Nothing may lie over the pane. */
bool take_updates(Workspace *workspace);

/* Tells the follower what is on screen. */
void note_wish(Workspace *workspace);

#endif
