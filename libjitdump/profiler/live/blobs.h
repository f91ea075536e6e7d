/* Keeps jd_blobs in step with the emitter. */
#ifndef JD_LIVE_BLOBS_H
#define JD_LIVE_BLOBS_H

/* The emitter first replays the code that it has tracked. */
int jd_follow_emitter(void);

#endif
