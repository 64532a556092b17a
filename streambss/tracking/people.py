"""From tracks to people, who have the speaker ids.

A track belongs to whoever is likeliest at its place, or founds a candidate. A candidate is a
reflection, a noise, someone known who has moved, or a newcomer, and evidence says which.
"""

import math

from streambss.tracking.identity import Identity, Match
from streambss.tracking.person import Person
from streambss.tracking.place import Aperture
from streambss.tracking.priors import Priors
from streambss.tracking.tracker import Track

TALKER_ODDS = 3.0  # that a track is a talker's, against an untried candidate's at the same place
BESIDE = 0.5  # the distance within which two sounds' errors blend


class People:
    def __init__(self, priors: Priors, aperture: Aperture) -> None:
        self.everyone: list[Person] = []
        self.next_speaker = 0
        self._priors, self._aperture, self._identity = priors, aperture, Identity(priors, aperture)
        self.owners: dict[Track, Person] = {}
        self._contests: dict[tuple[Track, Track], float] = {}  # the elder's hits when both began
        self._visits: dict[Track, tuple[Person, float]] = {}  # a walker, and their hits at a home

    @property
    def talkers(self) -> list[Person]:
        return [person for person in self.everyone if person.tried]

    @property
    def candidates(self) -> list[Person]:
        return [person for person in self.everyone if person.speaker is None]

    def roams(self, person: Person) -> float:
        """The probability that they are walking about."""
        return self._identity.roams(person.spread)

    def advance(self, tracks: list[Track]) -> None:
        """By one slot."""
        priors = self._priors
        self.owners = {track: self.owners[track] for track in tracks if track in self.owners}
        for track in tracks:
            lasts = track.hits >= priors.heard_hits or track.earlier[0] >= priors.trial_hits
            if lasts and track not in self.owners:
                self._adopt(track)
        self._part()
        self._hand_over()
        for person in self.everyone:
            person.wait(priors)
        heard = [(track, person) for track, person in self.owners.items() if track.share]
        for track, person in heard:
            self._hear(person, track)
        for person in dict.fromkeys(p for track, p in heard if track.proof > priors.least_hit):
            self._judge(person)
        self._prune()

    def forget(self, gone: list[Person]) -> None:
        self.everyone = [person for person in self.everyone if person not in gone]
        self.owners = {track: p for track, p in self.owners.items() if p not in gone}
        for person in self.everyone:
            person.company = {p: place for p, place in person.company.items() if p not in gone}
            person.rival = None if person.rival in gone else person.rival

    def _adopt(self, track: Track) -> None:
        odds = {p: self._identity.at(p, track.place, track.variances[0]) for p in self.everyone}
        if likely := [person for person in odds if odds[person] > 0]:
            person = max(likely, key=lambda p: odds[p] + TALKER_ODDS * p.tried)
        else:
            self.everyone.append(person := Person(track.place, track.place))
        person.proof += track.earlier[0]
        person.voicing += track.earlier[1]
        self._contests |= {(t, track): t.hits for t, p in self.owners.items() if p is person}
        self.owners[track] = person

    def _part(self) -> None:
        """Nobody is in two places at once: two tracks that go on side by side are two people."""
        for (elder, younger), before in list(self._contests.items()):
            person = self.owners.get(elder)
            if person is None or person is not self.owners.get(younger):
                del self._contests[elder, younger]
            elif min(elder.hits - before, younger.hits) > self._priors.rival_hits:
                away = {t: self._aperture.apart(t.place, person.home) for t in (elder, younger)}
                stays, goes = sorted(away, key=away.__getitem__)
                person.place = stays.place
                self.owners[goes] = Person(goes.place, goes.place, rival=person)
                self.everyone.append(self.owners[goes])

    def _hand_over(self) -> None:
        """A walker's track that comes to rest at someone's home has passed to that person, until
        it walks on."""
        priors, visits = self._priors, {}
        for track, owner in self.owners.items():
            walker, hits = self._visits.get(track, (owner, 0.0))
            if walker not in self.everyone or self.roams(walker) < 0.5:
                continue
            hosts = [person for person in self.talkers if self.roams(person) < 0.5]
            away = {host: self._aperture.apart(host.home, track.place) for host in hosts}
            if min(away.values(), default=math.inf) < 2 * priors.lean:
                visits[track] = walker, hits + track.hit
                if hits > priors.guest_hits:
                    self.owners[track] = min(away, key=away.__getitem__)
            elif owner is not walker:
                self.owners[track], owner.place = walker, owner.home
        self._visits = visits

    def _hear(self, person: Person, track: Track) -> None:
        """Each hit counts against the candidates, who might be a reflection of one who talks."""
        priors = self._priors
        person.hear(track, priors, self._aperture)
        person.company = {other: other.place for other in self.talkers if self.roams(other) < 0.5}
        talking = sum(other.silent_s < priors.pause_s for other in self.talkers)
        for other in self.candidates:
            if other is not person:
                near = math.exp(-((self._aperture.apart(other.place, track.place) / BESIDE) ** 2))
                strays = priors.stray / max(talking - other.tried, 1) + priors.near_stray * near
                other.proof = max(0, other.proof - strays * track.hit)

    def _judge(self, person: Person) -> None:
        priors = self._priors
        if person.speaker is None:
            hits = priors.proven_hits if self._aperture.odd(person.place) else priors.trial_hits
            slots = max(person.hits + priors.heard_hits, person.history.sum())  # for a filter
            new = min(person.proof, slots) >= hits and person.voicing >= priors.trial_voicing
            if new and not person.tried and person.hits > 3 * priors.proven_hits:
                person.settle(person.place, priors.trial_hits)  # until now, a noise was there
            person.tried = new or (person.tried and person.voicing > -priors.proven_voicing)
        if not person.tried and (person.proof < priors.trial_hits / 2 or person.voicing < 0):
            return
        proven = person.proof >= priors.proven_hits and person.voicing >= priors.proven_voicing
        proven &= person.age_s > priors.pause_s / 2  # time for others to see that it is an echo
        matches = {old: self._match(old, person) for old in self.talkers if old is not person}
        # No stray measurement may move a home, so that waits for more proof.
        if matches and matches[old := max(matches, key=matches.__getitem__)].odds > 0:
            if person.proof > priors.proven_hits / 2 or not matches[old].resettled:
                self._merge(old, person, matches[old].resettled)
        elif (
            person.speaker is None
            and person.tried
            and proven
            and not any(m.rising for m in matches.values())
        ):
            person.speaker, self.next_speaker = self.next_speaker, self.next_speaker + 1

    def _match(self, old: Person, new: Person) -> Match:
        if new.speaker is None and old is not new.rival:
            return self._identity.match(old, new, self.everyone)
        if new.speaker is None or (old.speaker is not None and old.speaker < new.speaker):
            return self._identity.duplicate(old, new)
        return Match(-math.inf)

    def _merge(self, old: Person, new: Person, resettled: bool) -> None:
        if self._aperture.apart(old.place, new.place) > self._priors.moved:
            old.key, old.history[:] = new.key, 0
        if resettled:
            old.settle(new.home, new.hits)
        old.place, old.silent_s, new.merged = new.place, 0.0, old
        old.history += new.history
        self.owners = {track: old if p is new else p for track, p in self.owners.items()}
        self.forget([new])

    def _prune(self) -> None:
        gone = [person for person in self.candidates if person.silent_s > self._priors.trial_s]
        if not gone and len(self.everyone) > self._priors.remembered:
            gone = [max(self.everyone, key=lambda p: (not p.tried, p.silent_s))]
        if gone:
            self.forget(gone)
