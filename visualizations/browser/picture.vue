<template>
  <img ref="image" class="abm-picture" :alt="description" style="width: 100%; aspect-ratio: 1" />
</template>

<script>
module.exports = {
  mounted() {
    this.observer = new ResizeObserver(() => {
      clearTimeout(this.timer);
      this.timer = setTimeout(this.measure, this.$refs.image.src ? 150 : 0);
    });
    this.observer.observe(this.$refs.image);
  },
  beforeDestroy() {
    this.observer.disconnect();
    clearTimeout(this.timer);
    URL.revokeObjectURL(this.$refs.image.src);
  },
  methods: {
    measure() {
      const width = this.$refs.image.clientWidth;
      if (width) this.resized(Math.round(width * window.devicePixelRatio));
    },
    jupyter_show(number, type, buffers) {
      const image = this.$refs.image;
      const earlier = image.src;
      image.onload = image.onerror = () => this.shown(number);
      image.src = URL.createObjectURL(new Blob(buffers, { type }));
      // Freed late, because the browser may still be reading it.
      setTimeout(() => URL.revokeObjectURL(earlier), 2000);
    },
  },
};
</script>

<style id="abm-picture">
/* On a SolaraViz page, a picture must also fit the height of its panel. */
.vue-grid-item:has(.abm-picture) { container-type: size; }
.vue-grid-item .abm-picture { max-width: 100cqh; }
</style>
