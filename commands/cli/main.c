#include <fcntl.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/command.h"
#include "cli/surroundings.h"
#include "known/known.h"

const struct cli_command *const commands[] = {
	&command_install,  &command_add,      &command_build, &command_plan,	&command_doctor,  &command_inspect,
	&command_verify,   &command_launches, &command_test,  &command_publish, &command_pick,	  &command_export,
	&command_outdated, &command_bump,     &command_yank,  &command_prune,	&command_ci,	  &command_kit,
	&command_finish,   &command_source,   &command_shell, &command_recipes, &command_plugins, &command_new,
	&command_cache,	   &command_generate, NULL,
};

static void print_overview(FILE *to)
{
	fputs("cuwheel builds, checks and publishes prebuilt CUDA extension wheels.\n\nusage: cuwheel COMMAND "
	      "[ARGUMENT...]\n\n",
	      to);
	for (size_t i = 0; commands[i]; i++)
		fprintf(to, "  %-9s %s\n", commands[i]->name, commands[i]->summary);
	fputs("\nA recipe is a YAML file that says how to build a package. A cell is one recipe for one Python, "
	      "torch,\n"
	      "CUDA and platform. An arch is a GPU generation, such as 9.0. A store holds published wheels.\n"
	      "`cuwheel COMMAND --help` lists a command's flags.\n",
	      to);
}

static int print_help(struct arena *a, const struct cli_command *command)
{
	printf("usage: cuwheel %s %s [FLAG...]\n\n%s\n\n", command->name, command->operands, command->summary);
	for (const struct flag_help *flag = flags_describe(a, command->flags); flag->name; flag++)
		printf("  --%s %-*s %s\n", flag->name, 18 - (int)strlen(flag->name), flag->value ? flag->value : "",
		       flag->help);
	return STATUS_OK;
}

static int dispatch(struct invocation *call, int argc, char **argv)
{
	bool wants_help = text_equal(argv[0], "help");
	const char *name = argv[wants_help];
	struct strings names = { 0 };

	for (size_t i = 0; commands[i]; i++) {
		strings_push(call->a, &names, commands[i]->name);
		if (!text_equal(commands[i]->name, name))
			continue;
		if (!wants_help && flags_parse(call->a, commands[i]->flags, argc, argv, &call->flags, call->err) < 0)
			return -1;
		if (!wants_help && !flags_has(&call->flags, FLAG_HELP))
			return known_load(call->err) < 0 ? -1 : commands[i]->run(call);
		call->document = NULL;
		return print_help(call->a, commands[i]);
	}
	return error_input(call->err, "there is no command '%s'%s", name, strings_suggest(call->a, &names, name));
}

static int run_command(int argc, char **argv)
{
	struct arena a = { 0 };
	struct error err;
	struct invocation call = { .a = &a, .err = &err };

	/* --json is looked for first, so that even a mistyped flag is answered with a document. */
	for (int i = 0; i < argc && !call.document && !text_equal(argv[i], "--"); i++)
		if (text_equal(argv[i], "--json"))
			call.document = json_owned(&a, json_pack("{s:i}", "schema", JSON_SCHEMA));

	int status = dispatch(&call, argc, argv);

	if (status < 0) {
		status = error_report(&err);
		if (call.document)
			json_put_text(call.document, "error", text_without_credentials(&a, err.text));
	}
	if (call.document)
		fputs(json_pretty(&a, call.document), stdout);
	arena_release(&a);
	if (fflush(stdout) != 0 && status == STATUS_OK) {
		error_put_errno(&err, "can't write the output");
		status = error_report(&err);
	}
	return status;
}

/* A file that is opened later must not take the place of a closed stream. Writing to that stream still fails. */
static void fill_closed_streams(void)
{
	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", fd == STDERR_FILENO ? O_WRONLY : O_RDONLY) != fd)
			abort();
}

int main(int argc, char **argv)
{
	fill_closed_streams();
	setlocale(LC_CTYPE, "C.UTF-8"); /* The names in archives need this. */
	if (argc == 2 && text_among(argv[1], "--version version")) {
		puts("cuwheel " CUWHEEL_VERSION);
		return STATUS_OK;
	}
	if (argc < 2 || (argc == 2 && text_among(argv[1], "--help -h help"))) {
		print_overview(argc < 2 ? stderr : stdout);
		return argc < 2 ? STATUS_INPUT : STATUS_OK;
	}
	surroundings_adapt();
	return run_command(argc - 1, argv + 1);
}
