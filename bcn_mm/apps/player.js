"use strict";
// A player is a picture until it is used, and only one at a time is a video: browsers cannot hold thousands.
function play(player) {
  if (player?.querySelector("video")) return;
  stopPlaying();
  if (!player?.dataset.video) return;
  const video = Object.assign(document.createElement("video"), {
    src: player.dataset.video,
    poster: player.querySelector("img").src,
    muted: true,
    loop: true,
    playsInline: true,
  });
  player.append(video);
  player.setAttribute("aria-pressed", true);
  // Refused if another one is started before this one has loaded.
  video.play().catch(() => {});
  video.addEventListener("timeupdate", () => player.style.setProperty("--played", video.currentTime / video.duration));
}

function stopPlaying() {
  const video = document.querySelector(".player video");
  if (!video) return;
  video.parentElement.setAttribute("aria-pressed", false);
  video.remove();
  video.removeAttribute("src");
  video.load();
}

function togglePlaying(player) {
  if (player?.querySelector("video")) stopPlaying();
  else play(player);
}

document.addEventListener("click", (event) => {
  const player = event.target.closest("button.player");
  if (player) togglePlaying(player);
});
