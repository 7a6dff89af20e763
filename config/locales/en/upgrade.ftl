## Upgrades

upgrade-no-checksum = The archive's checksum is needed beside it, as { $path }
upgrade-bad-checksum = { $path } does not match its checksum, so nothing was changed. Download both again.
upgrade-no-release = { $path } is not a release of Matins
upgrade-unwritable = { $path } could not be written
upgrade-does-not-run = The new program does not run on this machine, so nothing was changed
upgrade-under-way = Another upgrade is under way.
upgrade-prompt-open = Matins is serving from a chat prompt. Leave that, then try again.
upgrade-busy = Another matins command is still using the data folder. Try again when it has ended.
upgrade-begins = Installing Matins { $version }. This goes on to its end, even if you press Ctrl-C.
upgrade-done = Matins { $version } is installed and healthy. The data from before is in { $path }, and `matins upgrade --undo` goes back.
upgrade-failed = Matins { $version } did not come up healthy: { $cause }
upgrade-too-slow = It was not ready after { $length }
upgrade-lacks-worker = nothing is serving
upgrade-lacks-discord = it has not connected to Discord
upgrade-other-program = another copy of matins is serving. Run the upgrade with that one.
upgrade-undone = Matins { $version } is back in place.
upgrade-data-rewound = The data is as it was before the upgrade.
upgrade-data-kept = It can use the data as it is, so all of that was kept.
upgrade-no-snapshot = This version cannot use the database, and there is no snapshot from before the upgrade
upgrade-stuck = Going back did not work. Once the cause is dealt with, run `{ $path } upgrade --undo`
upgrade-not-serving = But it is not serving as before
upgrade-nothing-to-undo = There is no earlier version at { $path }.
upgrade-undo-first = This is the copy from before the last upgrade. Use it with --undo only.

## New releases

release-out = Matins { $version } is out
release-how = You have { $version }. Download the archive and its checksum, then run `matins upgrade ARCHIVE`.
release-unknown = The latest release could not be looked up: { $cause }
release-unreadable = the answer does not describe a release
