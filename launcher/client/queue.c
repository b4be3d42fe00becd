#include "client/queue.h"

#include "base/hash.h"
#include "os/machine.h"
#include "os/process.h"
#include "os/state.h"
#include "os/suspend.h"

/* Raise the layout with any change to the table or its slots, so that two versions never share a file. */
enum { LAYOUT = 5, MOST_SLOTS = 4096 };
/* The lock with this number guards the table. Each slot has the lock with the number of its position. */
enum { GUARD = MOST_SLOTS };

struct queue_table {
	size_t used;
	double swept;
	struct slot slots[MOST_SLOTS];
};

const char *queue_path(struct arena *a)
{
	return state_path(a, "queues/%d-%s", LAYOUT, hash_short(a, machine_identity(a)));
}

int queue_open(struct arena *a, const char *path, struct queue *queue, struct error *err)
{
	if (shared_file_open(a, path, sizeof *queue->table, &queue->file, err) < 0)
		return -1;
	queue->table = queue->file.memory;
	return 0;
}

static struct slots lock(const struct queue *queue)
{
	struct queue_table *table = queue->table;
	double now = process_clock();

	shared_file_lock(&queue->file, GUARD);
	table->used = table->used > MOST_SLOTS ? MOST_SLOTS : table->used;
	if (!(now - table->swept < 1 && table->swept - now < 1)) {
		table->swept = now;
		for (size_t i = 0; i < table->used; i++)
			if (table->slots[i].state != SLOT_FREE && !shared_file_is_locked(&queue->file, i))
				table->slots[i].state = SLOT_FREE;
	}
	while (table->used && table->slots[table->used - 1].state == SLOT_FREE)
		table->used--;
	return (struct slots){ table->slots, table->used };
}

static void admit_and_unlock(const struct queue *queue, struct slots slots)
{
	for (struct slot *slot; (slot = admission_next(slots, process_clock()));) {
		slot->state = SLOT_RUNNING;
		slot->since = process_clock();
		slot->current = slot->peak = slot->wave = 0;
		slot->peaks = 0;
		slot->must_stop = slot->must_pause = false;
		shared_file_wake(&slot->state);
	}
	shared_file_unlock(&queue->file, GUARD);
}

struct slot *queue_enter(const struct queue *queue, struct slot request)
{
	for (;; process_sleep(0.5)) {
		struct slots slots = lock(queue);
		size_t at = 0;

		while (at < MOST_SLOTS &&
		       ((at < slots.n && slots.v[at].state != SLOT_FREE) || !shared_file_try_lock(&queue->file, at)))
			at++;
		if (at < MOST_SLOTS) {
			request.since = process_clock();
			slots.v[at] = request;
			queue->table->used = at < slots.n ? slots.n : at + 1;
		}
		shared_file_unlock(&queue->file, GUARD);
		if (at < MOST_SLOTS)
			return &slots.v[at];
	}
}

long queue_position(const struct queue *queue, const struct slot *slot)
{
	return slot - queue->table->slots;
}

struct slot *queue_slot_at(const struct queue *queue, long position)
{
	return position >= 0 && position < MOST_SLOTS ? &queue->table->slots[position] : NULL;
}

void queue_set_state(const struct queue *queue, struct slot *slot, enum slot_state state)
{
	struct slots slots = lock(queue);

	slot->state = state;
	if (state == SLOT_FREE)
		shared_file_unlock(&queue->file, (uint64_t)queue_position(queue, slot));
	admit_and_unlock(queue, slots);
}

void queue_leave(const struct queue *queue, struct slot *slot)
{
	queue_set_state(queue, slot, SLOT_FREE);
}

bool queue_wait_turn(const struct queue *queue, struct slot *slot)
{
	queue_set_state(queue, slot, SLOT_WAITING);
	/* Admission also depends on the time, most of all just after a compile has come. */
	for (int round = 0; slot->state == SLOT_WAITING && !slot->is_cancelled; round++) {
		shared_file_wait(&slot->state, SLOT_WAITING, round < 10 ? 0.06 : 1);
		admit_and_unlock(queue, lock(queue));
	}
	return slot->state == SLOT_RUNNING;
}

bool queue_report(const struct queue *queue, struct slot *slot, uint64_t bytes)
{
	struct slots slots = lock(queue);

	admission_observe(slot, bytes);
	admission_notice(slots, slot);
	slot->since += slot->must_pause ? process_clock() - slot->reported : 0; /* A pause does no work. */
	slot->reported = process_clock();
	slot->must_pause = admission_must_pause(slots, slot);

	struct slot *victim = admission_victim(slots, &slot->share);

	if (victim)
		victim->must_stop = true;
	shared_file_unlock(&queue->file, GUARD);
	return !slot->must_stop;
}

void queue_learn(const struct queue *queue, const struct slot *slot)
{
	admission_learn(lock(queue), slot);
	shared_file_unlock(&queue->file, GUARD);
}

void queue_cancel_group(const struct queue *queue, const struct slot *failed)
{
	struct slots slots = lock(queue);

	for (struct slot *slot = slots.v; failed->group && slot < slots.v + slots.n; slot++) {
		if (slot->state != SLOT_FREE && slot->share.cell == failed->share.cell &&
		    slot->group == failed->group) {
			slot->is_cancelled = true;
			shared_file_wake(&slot->state);
		}
	}
	shared_file_unlock(&queue->file, GUARD);
}

/* The table is locked meanwhile, since a process that stopped with the lock would hold up every other run. */
void queue_suspend(const struct queue *queue, uint64_t run)
{
	struct arena a = { 0 };
	struct slots slots = lock(queue);
	struct strings stopped = suspend_descendants(&a);
	struct slot *before = (void *)arena_copy(&a, slots.v, slots.n * sizeof *slots.v);
	size_t count = slots.n;
	double start = process_clock();

	for (struct slot *slot = slots.v; slot < slots.v + slots.n; slot++)
		if (slot->share.run == run && slot->state != SLOT_FREE && slot->state != SLOT_CELL)
			slot->state =
				slot->state == SLOT_RUNNING ? SLOT_CELL : SLOT_DONE; /* The first keeps its memory. */
	admit_and_unlock(queue, slots);
	suspend_self();
	slots = lock(queue);
	for (size_t i = 0; i < count && i < slots.n; i++) {
		if (slots.v[i].share.run == run && slots.v[i].state != SLOT_FREE) {
			slots.v[i].state = before[i].state;
			slots.v[i].since += process_clock() - start;
		}
	}
	admit_and_unlock(queue, slots);
	suspend_continue(&stopped);
	arena_release(&a);
}

struct queue_load queue_load(const struct queue *queue, uint64_t run, uint64_t cell)
{
	struct slots slots = lock(queue);
	struct queue_load load = { 0 };
	double now = process_clock();

	for (const struct slot *slot = slots.v; slot < slots.v + slots.n; slot++) {
		bool is_running = slot->state == SLOT_RUNNING;
		double left = admission_seconds_left(slot, now);

		if (slot->state == SLOT_FREE || slot->state == SLOT_DONE || (run && slot->share.run != run) ||
		    (cell && slot->share.cell != cell))
			continue;
		load.offered += slot->state != SLOT_CELL && !slot->is_brief;
		load.waiting += slot->state == SLOT_WAITING || slot->state == SLOT_LOOKING;
		load.cores += is_running ? slot->threads : 0;
		load.current += is_running || slot->state == SLOT_CELL ? slot->current : 0;
		load.reserved += admission_reserved(slot);
		load.seconds_left += left;
		left /= (double)(is_running ? slot->threads : slot->most_threads > 1 ? slot->most_threads : 1);
		load.longest_left = left > load.longest_left ? left : load.longest_left;
		load.has_guesses = load.has_guesses || (slot->is_guess && slot->seconds == slot->guessed_seconds);
	}
	shared_file_unlock(&queue->file, GUARD);
	return load;
}

struct strings queue_running(struct arena *a, const struct queue *queue, uint64_t cell)
{
	struct slots slots = lock(queue);
	struct strings names = { 0 };

	for (const struct slot *slot = slots.v; slot < slots.v + slots.n; slot++)
		if (slot->state == SLOT_RUNNING && slot->share.cell == cell && *slot->name)
			strings_printf(a, &names, "%.*s %s", (int)sizeof slot->name, slot->name,
				       text_duration(a, process_clock() - slot->since));
	shared_file_unlock(&queue->file, GUARD);
	return names;
}
