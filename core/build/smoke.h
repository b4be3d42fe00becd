/* Smoke tests: the wheel and its declared dependencies in a fresh environment, without toolkit or source. */
#pragma once

#include "build/job.h"

/* Creates job->smoke_venv with the dependencies of job->wheel. */
int smoke_create_environment(struct cw_job *job) CHECKED;
/* Installs job->wheel there. */
int smoke_install(struct cw_job *job) CHECKED;
/* The recipe's own tests. If neither it nor its plugin has any, each binary is loaded. */
int smoke_run_recipe(struct cw_job *job, const struct strings *binaries) CHECKED;
/* Each adds its result to job->checks. */
int smoke_import(struct cw_job *job, const char *module, struct error *err) CHECKED;
int smoke_script(struct cw_job *job, const char *path, bool needs_gpu, struct error *err) CHECKED;
/* Whether an earlier build skipped a test for lack of a GPU that is here now. */
bool smoke_can_do_more(const struct cw_job *job, const json_t *earlier_checks);
